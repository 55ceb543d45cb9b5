// The tree of clusters, over the controls that gather and merge the ticked ones, or regroup them all.

import { fill, h } from "../dom.js";
import { actionButton, ask, iconButton } from "../feedback.js";
import { radios } from "../fields.js";
import { count } from "../format.js";
import { clusterTree } from "./cluster-tree.js";
import { regroupBar } from "./regroup.js";
import { isCluster, outermost, wasRead } from "./tree.js";

/** Resolves to the cluster that takes in the others, or to null. */
async function askWhichStays(clusters) {
  const choices = outermost(clusters)
    .toSorted((a, b) => b.size - a.size)
    .map(({ key, label, size }) => ({ value: key, label, hint: count(size, "document") }));
  const submit = h("button.button.primary", {}, "Merge");
  const answer = await ask(
    `Merge ${count(clusters.length, "cluster")}`,
    radios("into", "Keep the name", choices),
    submit,
  );
  return answer && clusters.find(({ key }) => key === answer.get("into"));
}

export function clusterPanel({ choose, editor, gather, regroup }) {
  const ticked = new Set();
  const list = clusterTree({ choose, editor, ticked, onTick });
  let tree;

  const tickedGroups = () => tree.groups.filter(({ key }) => ticked.has(key));

  function onTick() {
    const groups = tickedGroups();
    const size = outermost(groups).reduce((sum, group) => sum + group.documents.length, 0);
    fill(tally, groups.length > 0 && `${count(size, "document")} ticked`);
    tickedBar.hidden = !groups.length;
    regrouping.hidden = groups.length > 0 || !tree.groups.some(wasRead);
    mergeButton.disabled = groups.filter(isCluster).length < 2;
  }

  function untick() {
    ticked.clear();
    list.draw();
    onTick();
    list.focus();
  }

  function gatherTicked() {
    const clusters = outermost(tickedGroups()).filter(isCluster);
    return gather({ clusters: clusters.map(({ id }) => id), unclustered: ticked.has("unclustered") });
  }

  async function mergeTicked() {
    const clusters = tickedGroups().filter(isCluster);
    const into = await askWhichStays(clusters);
    const others = outermost(clusters.filter((cluster) => cluster !== into));
    if (into && (await editor.merge(others, into))) untick();
  }

  const tally = h("p.muted", { "aria-live": "polite" });
  const gatherButton = actionButton(".primary", gatherTicked, "Gather");
  gatherButton.title = "Sort the ticked documents anew, in a job of their own";
  const mergeButton = h("button.button", { type: "button", onclick: mergeTicked }, "Merge");
  const tickedBar = h(
    "div.panel-foot",
    {},
    tally,
    gatherButton,
    mergeButton,
    iconButton("close", "Untick all", untick),
  );
  const regrouping = regroupBar(editor.job, regroup);
  const element = h(
    "section.card.cluster-panel",
    { "aria-label": "Clusters" },
    h("div.panel-head", {}, h("h2", {}, "Clusters"), h("span.muted", {}, "Tick to gather or merge")),
    list.element,
    tickedBar,
    regrouping,
  );

  function render(view) {
    tree = view.tree;
    for (const key of ticked) if (!tree.byKey.has(key)) ticked.delete(key);
    list.render(view);
    onTick();
  }

  return { element, render };
}
