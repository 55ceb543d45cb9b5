// A finished job: the list of clusters, their documents and the two pictures, kept in step.

import { h } from "../dom.js";
import { announce } from "../feedback.js";
import { count, jobLink } from "../format.js";
import { clusterPanel } from "./clusters.js";
import { groupOf, groupsOf, matching, wasRead } from "./groups.js";
import { documentMap } from "./map.js";
import { resultPanel } from "./results.js";
import { treemap } from "./treemap.js";

const picture = (title, hint, element) =>
  h(
    "section.card.picture",
    { "aria-label": title },
    h("div.card-head", {}, h("h2", {}, title), h("span.muted", {}, hint)),
    element,
  );

export function explorer(job, documents, groupKey, actions, signal) {
  const groups = groupsOf(job, documents);
  const inOrder = groups.flatMap((group) => group.documents);
  let chosen = groups.find((group) => group.key === groupKey) ?? null; // null stands for all
  let filter = "";

  function render(target) {
    const shown = matching(chosen?.documents ?? inOrder, filter);
    clusters.highlight(chosen);
    sizes.highlight(chosen);
    map.highlight(chosen || filter ? shown : null);
    results.show(chosen, shown, filter, target);
    return shown;
  }

  function change(target) {
    history.replaceState(null, "", jobLink(job.id, chosen?.key));
    announce(`${chosen?.label ?? "All documents"}: ${count(render(target).length, "document")}`);
  }

  function choose(group, target) {
    chosen = group;
    filter = "";
    change(target);
    if (!target) results.bringIntoView();
  }

  function onFilter(text) {
    filter = text;
    change();
  }

  const map = documentMap(groups.filter(wasRead), (doc) => choose(groupOf(doc), doc), signal);
  const sizes = treemap(groups.filter(wasRead), (group) => choose(group === chosen ? null : group), signal);
  const results = resultPanel(groups, { choose, onFilter, onPoint: map.point, retry: actions.retry });
  const clusters = clusterPanel(groups, { choose, skip: results.focus, ...actions });
  render();

  return h(
    "div.explorer",
    {},
    clusters.element,
    h(
      "div.pictures",
      {},
      picture("Sizes", "By number of documents", sizes.element),
      picture("Map", "Similar documents lie close", map.element),
    ),
    results.element,
  );
}
