// The list of clusters, with the controls that gather them and change their number.

import { fill, h, icon, moveByArrows } from "../dom.js";
import { actionButton, whileBusy } from "../feedback.js";
import { count, number } from "../format.js";
import { isCluster, wasRead } from "./groups.js";

const MAX_K = 1000;
const GRANULARITIES = { coarse: "Broad", normal: "Normal", fine: "Fine" };

const sizeOf = (groups) => groups.reduce((sum, group) => sum + group.documents.length, 0);

function regroupForm(groups, regroup) {
  const k = h("input", {
    type: "number",
    "aria-label": "Number of clusters",
    required: true,
    min: 1,
    max: Math.min(MAX_K, sizeOf(groups.filter(wasRead))),
    value: groups.filter(isCluster).length,
  });
  const apply = h("button.button", {}, "Regroup");
  const onsubmit = (event) => {
    event.preventDefault();
    whileBusy(apply, () => regroup({ k: k.valueAsNumber }));
  };
  const presets = Object.entries(GRANULARITIES).map(([granularity, label]) =>
    actionButton("", () => regroup({ granularity }), label),
  );
  return h(
    "form.card.regroup",
    { "aria-label": "Regroup", onsubmit },
    h("div", {}, h("h2", {}, "Number of clusters"), h("p.muted", {}, "Nothing is fetched again.")),
    h("div.regroup-exact", {}, k, apply),
    h("div.segments", { role: "group", "aria-label": "Let the service choose the number" }, presets),
  );
}

function gatherBar(ticked, gather) {
  const hint = h("p.muted", { "aria-live": "polite" });
  const start = () => {
    const clusters = [...ticked].filter(isCluster);
    return gather({ clusters: clusters.map(({ id }) => id), unclustered: clusters.length < ticked.size });
  };
  const button = actionButton(".primary", start, icon("gather"), "Gather");
  function update() {
    button.disabled = ![...ticked].some(isCluster);
    fill(
      hint,
      button.disabled
        ? "Tick clusters to sort them further."
        : `${count(sizeOf([...ticked]), "document")} ticked`,
    );
  }
  update();
  return { element: h("div.gather", {}, hint, button), update };
}

export function clusterPanel(groups, { choose, skip, gather, regroup }) {
  const hasClusters = groups.some(isCluster);
  const ticked = new Set();
  const bar = gatherBar(ticked, gather);
  const buttons = new Map();

  function tickBox(group) {
    const onchange = ({ target }) => {
      if (target.checked) ticked.add(group);
      else ticked.delete(group);
      bar.update();
    };
    return h(
      "label.tick",
      {},
      h("input", { type: "checkbox", "aria-label": `Tick ${group.label}`, onchange }),
    );
  }

  function row(group, label, size, about, lead) {
    const button = h(
      "button",
      { type: "button", onclick: () => choose(group) },
      h("bdi.cluster-label", {}, label),
      h("span.size", {}, number(size), h("span.unseen", {}, size === 1 ? " document" : " documents")),
      about && h("bdi.cluster-about", {}, about),
    );
    buttons.set(group, button);
    return h("li", { "--colour": group?.colour }, lead, button);
  }

  function groupRow(group) {
    const symbol = h("span.tick", {}, icon(wasRead(group) ? "info" : "warning"));
    const lead = hasClusters && wasRead(group) ? tickBox(group) : symbol;
    return row(group, group.label, group.documents.length, group.about ?? group.keywords.join(", "), lead);
  }

  const all = row(null, "All documents", sizeOf(groups), null, h("span.tick", {}, icon("list")));
  const list = h("ul.clusters", {}, all, groups.map(groupRow));
  moveByArrows(list, "button");
  moveByArrows(list, "input");

  const element = h(
    "div.sidebar",
    {},
    h(
      "section.card.cluster-card",
      { "aria-label": "Clusters" },
      h(
        "div.card-head",
        {},
        h("h2", {}, "Clusters"),
        h("button.skip", { type: "button", onclick: skip }, "Skip to documents"),
      ),
      list,
      hasClusters && bar.element,
    ),
    hasClusters && regroupForm(groups, regroup),
  );

  function highlight(chosen) {
    for (const [group, button] of buttons) button.ariaCurrent = group === chosen ? "true" : null;
    // The list's own scrolling only: scrollIntoView would move the whole page too.
    const { offsetTop, offsetHeight } = buttons.get(chosen).parentElement;
    list.scrollTop = Math.min(
      offsetTop,
      Math.max(list.scrollTop, offsetTop + offsetHeight - list.clientHeight),
    );
  }

  return { element, highlight };
}
