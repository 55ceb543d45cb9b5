// A finished job: the tree of clusters, their documents and the pictures, kept in step with the address.
// Each panel has `render(view)`, where the view is the state below with `chosen`, `matches` and `shown`.

import { currentAddress, jobLink, pageIn } from "../address.js";
import * as api from "../api.js";
import { h } from "../dom.js";
import { announce, showError } from "../feedback.js";
import { count, joined, quoted } from "../format.js";
import { clusterPanel } from "./cluster-panel.js";
import { listed, matchesOf } from "./filter.js";
import { picturePanel } from "./pictures.js";
import { PAGE_SIZE, resultPanel } from "./results.js";
import { buildTree, commonAncestor, isWithin, pathTo } from "./tree.js";

const PANES = { clusters: "Clusters", documents: "Documents", pictures: "Pictures" };

export function explorer(editor, documents, removed, followUps, signal) {
  const everything = documents.concat(removed);
  let tree = buildTree(editor.job, documents, removed);
  let state; // {key, filter, onlyNew, page}
  let view;

  function render(target) {
    const chosen = tree.byKey.get(state.key) ?? tree.root;
    const matches = matchesOf(everything, state);
    view = { ...state, tree, chosen, matches, shown: listed(chosen, matches), target };
    for (const panel of [clusters, pictures, results]) panel.render(view);
  }

  /** Another cluster is a step in the browser's history; a filter or a page is not. */
  function change(changes, { target, isStep = false } = {}) {
    state = { ...state, ...changes };
    render(target);
    const { key, filter, onlyNew, page } = state;
    const address = jobLink(editor.job.id, key, { filter, new: onlyNew && 1, page: page > 1 && page });
    history[isStep ? "pushState" : "replaceState"](null, "", address);
  }

  function changeAloud(changes, options) {
    change(changes, options);
    announce(`${view.chosen.label}: ${count(view.shown.length, "document")}`);
  }

  /** Which pane shows where the screen has no room for all three. */
  function showPane(pane) {
    element.dataset.pane = pane;
    for (const tab of tabs) tab.ariaPressed = String(tab.value === pane);
  }

  function choose(group, { staysInPane = false } = {}) {
    const opener = document.activeElement;
    if (!staysInPane) showPane("documents");
    changeAloud({ key: group.key, page: 1 }, { isStep: group !== view.chosen });
    if (opener.isConnected && !opener.checkVisibility()) results.focus();
  }

  /** Opens the page that holds a document's row. The filter stays, and so does a cluster that holds it. */
  function reveal(doc) {
    const home = tree.groupOf(doc);
    const isListed = isWithin(home, view.chosen) && (view.chosen.parent || view.matches);
    const group = isListed ? view.chosen : pathTo(home)[0];
    const page = Math.floor(listed(group, view.matches).indexOf(doc) / PAGE_SIZE) + 1;
    showPane("documents");
    pictures.narrow();
    changeAloud({ key: group.key, page }, { target: doc, isStep: group !== view.chosen });
  }

  function showAddress() {
    const { path, query } = currentAddress();
    const key = path.split("/")[3] ?? "";
    state = { key, filter: query.get("filter") ?? "", onlyNew: query.has("new"), page: pageIn(query) };
    showPane(key || query.size ? "documents" : "clusters");
    render();
    if (!tree.byKey.has(key))
      showError(new Error("That cluster has been merged or emptied, so all documents are shown."));
  }

  /** After an edit. If the chosen cluster is no more, the view follows its documents. */
  function rebuild(job) {
    const before = tree;
    tree = buildTree(job, documents, removed);
    const heir = tree.byKey.get(view.chosen.key) ?? commonAncestor(view.chosen.documents.map(tree.groupOf));
    const moved = documents.filter((doc) => before.groupOf(doc).key !== tree.groupOf(doc).key);
    for (const doc of moved) doc.score = null;
    change({ key: heir.key });
    if (moved.length) refreshScores();
  }

  /** Moved documents show no score until their new ones have arrived. */
  async function refreshScores() {
    const fresh = await api.documents(editor.job.id, signal).catch(() => []);
    for (const { index, score } of fresh) documents[index].score = score;
  }

  /** The documents in view and what they are, unless they are the whole job. */
  function partInView() {
    const { chosen, matches, shown, filter, onlyNew } = view;
    if ((!chosen.parent && !matches) || !shown.length || chosen.key === "gone") return null;
    const what = [
      chosen.parent && quoted(chosen.label),
      onlyNew && "new",
      filter.trim() && `matching ${quoted(filter)}`,
    ];
    return { description: `Those in view: ${joined(what)}`, documents: shown };
  }

  function onKey(event) {
    if (event.target.closest("dialog, textarea, input:not([type=checkbox])")) return;
    if (event.key !== "z" || !(event.ctrlKey || event.metaKey) || event.shiftKey) return;
    event.preventDefault();
    editor.undo();
  }

  const actions = { ...followUps, editor, choose, reveal, change: changeAloud };
  const clusters = clusterPanel(actions);
  const pictures = picturePanel(actions, signal);
  const results = resultPanel({ ...actions, point: pictures.point });
  const tabs = Object.entries(PANES).map(([value, label]) =>
    h("button.button", { type: "button", value, onclick: () => showPane(value) }, label),
  );
  const element = h(
    "div.explorer",
    {},
    h("div.segments.panes", { role: "group", "aria-label": "Show" }, tabs),
    clusters.element,
    pictures.element,
    results.element,
  );
  editor.onChange(rebuild);
  addEventListener("keydown", onKey, { signal });
  showAddress();
  return { element, showAddress, partInView };
}
