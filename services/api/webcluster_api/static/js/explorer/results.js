// The documents of the chosen group or, at the root, the most typical few of each cluster.

import { fill, h, icon, moveByArrows } from "../dom.js";
import { actionButton, iconButton } from "../feedback.js";
import { count, directionOf, number } from "../format.js";
import { paged } from "../pager.js";
import { renameInPlace } from "../rename.js";
import { empty } from "../views/states.js";
import { changeBadges } from "./cluster-tree.js";
import { documentRow, isCopy } from "./documents.js";
import { documentMover } from "./moving.js";
import { branchOf, gist, isCluster, pathTo, wasRead } from "./tree.js";

export const PAGE_SIZE = 50;
const PREVIEWED = 2;
const PREVIEWS_A_PAGE = 20;

export function resultPanel({ choose, change, point, editor, retry }) {
  const dir = directionOf(editor.job.language);
  const title = h("h2", { tabindex: -1 });
  const focus = () => title.focus();
  const mover = documentMover(editor, focus);
  const path = h("nav.path", { "aria-label": "Clusters above this one" });
  const tally = h("span.muted");
  const renameButton = iconButton("pencil", "Rename the cluster", rename);
  const input = h("input", {
    type: "search",
    placeholder: "Filter",
    "aria-label": "Filter documents",
    dir: "auto",
    oninput: () => change({ filter: input.value, page: 1 }),
  });
  const toggleNew = () => change({ onlyNew: !view.onlyNew, page: 1 });
  const newButton =
    editor.job.change?.added > 0 && h("button.button", { type: "button", onclick: toggleNew }, "New only");
  const list = h("div.documents", { tabindex: 0, role: "group", "aria-label": "List of documents" });
  const element = h(
    "section.card.results",
    { "aria-label": "Documents" },
    h(
      "div.results-head",
      {},
      path,
      h("div.results-title", {}, title, renameButton, tally),
      h("div.filters", {}, newButton, h("div.filter", {}, icon("search"), input)),
    ),
    list,
    mover.bar,
  );
  let view = {};
  title.addEventListener("dblclick", rename);
  moveByArrows(list, ".tick input");
  moveByArrows(list, "a.title");

  function rename() {
    const { chosen } = view;
    if (!isCluster(chosen)) return;
    const save = (label) => editor.rename(chosen, label);
    renameInPlace(title, { label: "Name of the cluster", value: chosen.label, save });
  }

  function groupButton(classes, group, ...content) {
    function onclick() {
      choose(group);
      focus();
    }
    return h(`button${classes}`, { type: "button", "--colour": group.colour, onclick }, content);
  }

  /** A row is tagged with the group that holds it one level under `parent`, if that is given. One that has gone is
   * tagged with the cluster that it left. */
  function row(doc, parent) {
    const home = view.tree.groupOf(doc);
    const tickBox = wasRead(home) && mover.tickBox(doc);
    const group = home.key === "gone" ? view.tree.byKey.get(`${doc.cluster}`) : branchOf(home, parent);
    const element = documentRow(doc, { group, tickBox, isScored: isCluster(home) });
    if (tickBox) mover.enable(element, doc);
    for (const type of ["pointerenter", "focusin"]) element.addEventListener(type, () => point(doc));
    for (const type of ["pointerleave", "focusout"]) element.addEventListener(type, () => point(null));
    element.classList.toggle("marked", doc === view.target);
    return element;
  }

  const rows = (documents, parent) =>
    h(
      "ol",
      { dir },
      documents.map((doc) => row(doc, parent)),
    );

  function preview(group) {
    const open = groupButton(
      ".preview-head",
      group,
      h("bdi.dotted", {}, group.label),
      changeBadges(group),
      h("bdi.muted.keywords", {}, isCluster(group) && gist(group)),
      h("span.size", {}, number(group.documents.length)),
      icon("chevron"),
    );
    const typical = group.documents.filter((doc) => !isCopy(doc) || !isCluster(group)).slice(0, PREVIEWED);
    return h("div.preview", { dir }, h("h3", {}, open), rows(typical));
  }

  const about = ({ key, summary, keywords }) =>
    h(
      "div.results-about",
      {},
      summary && h("p", { dir: "auto" }, summary),
      keywords.map((keyword) => h("bdi.tag", {}, keyword)),
      key === "skipped" && actionButton("", retry, icon("again"), "Retry skipped"),
    );

  function turn(page) {
    change({ page });
    list.focus();
  }

  function content({ chosen, shown, matches, page }) {
    if (matches && !shown.length) {
      const clear = h("button.button", { type: "button", onclick: clearFilter }, "Clear the filter");
      return empty(
        "No document here matches",
        "The filter looks at titles, addresses and opening words.",
        clear,
      );
    }
    if (!chosen.parent && !matches && chosen.children.length > 1) {
      return paged(chosen.children, PREVIEWS_A_PAGE, page, (groups) => groups.map(preview), turn);
    }
    return paged(shown, PAGE_SIZE, page, (documents) => rows(documents, chosen), turn);
  }

  function clearFilter() {
    change({ filter: "", onlyNew: false });
    input.focus();
  }

  function renderHead({ chosen, shown, matches, filter, onlyNew }) {
    const above = pathTo(chosen).map(({ parent }) => groupButton("", parent, h("bdi", {}, parent.label)));
    fill(path, above);
    fill(title, h(chosen.parent ? "bdi.dotted" : "span", { "--colour": chosen.colour }, chosen.label));
    const total = chosen.documents.length;
    fill(
      tally,
      matches ? `${number(shown.length)} of ${number(total)}` : count(total, "document"),
      changeBadges(chosen),
    );
    renameButton.hidden = !isCluster(chosen);
    if (input.value !== filter) input.value = filter;
    if (newButton) newButton.ariaPressed = String(onlyNew);
  }

  function render(next) {
    const isSameList = ["page", "filter", "onlyNew"].every((name) => next[name] === view[name]);
    const scrolled = isSameList && next.chosen.key === view.chosen.key ? list.scrollTop : 0;
    const hadFocus = list.contains(document.activeElement);
    view = next;
    point(null);
    mover.render(view);
    renderHead(view);
    fill(list, about(view.chosen), content(view));
    list.scrollTop = scrolled;
    const marked = list.querySelector(".marked");
    if (marked) marked.tabIndex = -1;
    if (marked || hadFocus) (marked ?? list).focus();
  }

  return { element, render, focus };
}
