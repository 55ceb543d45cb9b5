// Ticking documents, and moving them to another cluster.

import { fill, h } from "../dom.js";
import { ask, iconButton } from "../feedback.js";
import { count, documentName, number } from "../format.js";
import { makeDraggable } from "./dragging.js";
import { labelHolds } from "./filter.js";
import { pathTo, wasRead } from "./tree.js";

const UNCLUSTERED = { key: "unclustered", label: "Unclustered" }; // a target even while it is empty

/** Resolves to a group, or to null. Typing narrows the list, and the arrow keys choose in it. */
async function askWhere(documents, tree) {
  const targets = tree.groups
    .filter((group) => wasRead(group) && group.key !== UNCLUSTERED.key)
    .map((group) => [
      group,
      pathTo(group)
        .map(({ label }) => `\u2068${label}\u2069`)
        .join(" › "),
    ])
    .concat([[UNCLUSTERED, UNCLUSTERED.label]]);
  const list = h("select.targets", { name: "to", size: 9, required: true, "aria-label": "Cluster" });

  function narrow() {
    const found = targets.filter(([, path]) => labelHolds(path, search.value));
    fill(
      list,
      found.map(([{ key }, path]) => h("option", { value: key }, path)),
    );
    list.selectedIndex = 0;
  }

  function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    list.selectedIndex = Math.min(Math.max(list.selectedIndex + step, 0), list.length - 1);
  }

  const name = "Find a cluster";
  const search = h("input", {
    placeholder: name,
    "aria-label": name,
    dir: "auto",
    oninput: narrow,
    onkeydown,
  });
  narrow();
  const submit = h("button.button.primary", {}, "Move");
  const answer = await ask(`Move ${count(documents.length, "document")} to`, [search, list], submit);
  return answer && targets.find(([{ key }]) => key === answer.get("to"))[0];
}

/** `bar` shows while documents are ticked. `afterwards` is called when it goes, to take the focus. */
export function documentMover(editor, afterwards) {
  const ticked = new Set();
  const boxes = new Map(); // of the rows on the page
  let view;

  const movable = () => view.shown.filter((doc) => wasRead(view.tree.groupOf(doc)));

  function refresh() {
    for (const [doc, box] of boxes) box.checked = ticked.has(doc);
    bar.hidden = !ticked.size;
    fill(tally, ticked.size > 0 && `${number(ticked.size)} ticked`);
    if (ticked.size) fill(all, `Tick all ${number(movable().length)}`);
  }

  function setTicks(documents) {
    ticked.clear();
    for (const doc of documents) ticked.add(doc);
    refresh();
  }

  async function move(documents) {
    const to = await askWhere(documents, view.tree);
    if (!to || !(await editor.move(documents, to))) return;
    setTicks([]);
    afterwards();
  }

  /** Acting on a ticked row acts on all the ticked; on another, on that one alone. */
  const takenWith = (doc) => (ticked.has(doc) ? [...ticked] : [doc]);

  function tickBox(doc) {
    function onchange() {
      if (!ticked.delete(doc)) ticked.add(doc);
      refresh();
    }
    const attributes = { "aria-label": `Tick ${documentName(doc)}`, "aria-keyshortcuts": "M", onchange };
    boxes.set(doc, h("input", { type: "checkbox", checked: ticked.has(doc), ...attributes }));
    return boxes.get(doc);
  }

  function enable(row, doc) {
    makeDraggable(row, () => {
      const documents = takenWith(doc);
      return {
        documents,
        caption: documents.length > 1 ? count(documents.length, "document") : documentName(doc),
      };
    });
    row.addEventListener("keydown", (event) => {
      if (event.key.toLowerCase() !== "m" || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      move(takenWith(doc));
    });
  }

  /** Ticks last through paging and filtering, but not into another cluster or past an edit. */
  function render(next) {
    if (next.chosen !== view?.chosen) ticked.clear();
    view = next;
    boxes.clear();
    refresh();
  }

  function untick() {
    setTicks([]);
    afterwards();
  }

  const tally = h("span.muted", { "aria-live": "polite" });
  const all = h("button.button.quiet", { type: "button", onclick: () => setTicks(movable()) });
  const bar = h(
    "div.panel-foot.move-bar",
    {},
    tally,
    all,
    h(
      "button.button.primary",
      { type: "button", title: "Key: M", onclick: () => move([...ticked]) },
      "Move to…",
    ),
    iconButton("close", "Untick all documents", untick),
  );
  return { bar, render, tickBox, enable };
}
