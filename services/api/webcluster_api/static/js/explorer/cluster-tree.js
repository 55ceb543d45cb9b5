// The groups as a tree widget: one stop for Tab, with the keys of WAI-ARIA's tree view pattern.

import { fill, h, icon } from "../dom.js";
import { count, directionOf, joined, number } from "../format.js";
import { renameInPlace } from "../rename.js";
import { makeDraggable, makeDropTarget } from "./dragging.js";
import { among, childrenByMatches } from "./filter.js";
import { gist, isCluster, pathTo, wasRead } from "./tree.js";

const SYMBOLS = { "": "list", skipped: "warning", gone: "minus" };

export function changeBadges({ change }) {
  if (change?.new) return [h("span.badge.added", {}, "New")];
  return [
    change?.added > 0 && h("span.badge.added", { title: `${change.added} new` }, `+${number(change.added)}`),
    change?.removed > 0 &&
      h("span.badge.removed", { title: `${change.removed} gone` }, `−${number(change.removed)}`),
  ];
}

const changeWords = ({ change }) =>
  change?.new ? "new" : [change?.added && `${change.added} new`, change?.removed && `${change.removed} gone`];

/** `ticked` is the set of the ticked groups' keys, and `onTick` is called when it changes. */
export function clusterTree({ choose, editor, ticked, onTick }) {
  const dir = directionOf(editor.job.language);
  const [inwards, outwards] = dir === "rtl" ? ["ArrowLeft", "ArrowRight"] : ["ArrowRight", "ArrowLeft"];
  const element = h("div.clusters", { role: "tree", "aria-label": "Clusters", dir, onkeydown });
  const open = new Set(); // keys
  let rows = new Map(); // made when a group is first shown
  let visible = [];
  let view = {};
  let heldBack = null; // a view that came while a name was being typed, and would have wiped it
  let focusKey = "";

  const isBranch = (group) => group.parent !== null && group.children.length > 0;
  const childrenOf = (group) => childrenByMatches(group, view.matches);

  /** Brings the rows of some siblings up to date, and gives them with all that is open under them. */
  const showSiblings = (groups) =>
    groups.flatMap((group, at) => {
      Object.assign(updatedRow(group), { ariaPosInSet: at + 1, ariaSetSize: groups.length });
      return [group, ...(open.has(group.key) ? showSiblings(childrenOf(group)) : [])];
    });

  function toggle(keys, { key }) {
    if (!keys.delete(key)) keys.add(key);
    draw();
  }

  function tick(group) {
    if (!wasRead(group)) return;
    toggle(ticked, group);
    onTick();
  }

  function rename(group) {
    if (!isCluster(group)) return;
    const save = (label) => editor.rename(group, label);
    const onEnd = () => heldBack && render(heldBack);
    renameInPlace(rows.get(group).querySelector(".cluster-label"), {
      label: "Name of the cluster",
      value: group.label,
      save,
      onEnd,
    });
  }

  function makeRow(group) {
    const depth = Math.max(pathTo(group).length, 1);
    function onclick({ target }) {
      if (target.closest(".twisty") && isBranch(group)) toggle(open, group);
      else if (target.closest(".tick") && wasRead(group)) tick(group);
      else choose(group);
    }
    const row = h(
      "div.cluster",
      {
        role: "treeitem",
        "aria-level": depth,
        "--colour": group.colour,
        "--depth": depth - 1,
        onclick,
        ondblclick: ({ target }) => target.closest(".twisty, .tick") || rename(group),
        onfocus: () => setTabStop(group),
      },
      h("span.twisty", {}, isBranch(group) && icon("chevron")),
      h("span.tick", {}, wasRead(group) ? h("span.box") : icon(SYMBOLS[group.key])),
      h("span.cluster-label", { title: `${group.label}\n${gist(group)}`.trim() }, h("bdi", {}, group.label)),
      changeBadges(group),
      h("span.size"),
    );
    if (isCluster(group))
      makeDraggable(row, () => ({ cluster: group, caption: `Merge ${group.label} into…` }));
    makeDropTarget(row, group, editor);
    return row;
  }

  function setTabStop(group) {
    focusKey = group.key;
    for (const shown of visible) rows.get(shown).tabIndex = shown === group ? 0 : -1;
  }

  function updatedRow(group) {
    if (!rows.has(group)) rows.set(group, makeRow(group));
    const row = rows.get(group);
    const size = among(group.documents, view.matches).length;
    fill(row.querySelector(".size"), number(size));
    row.classList.toggle("unmatched", size === 0);
    row.ariaLabel = joined(
      group.label,
      view.matches ? `${number(size)} found` : count(size, "document"),
      changeWords(group),
    );
    row.ariaCurrent = group === view.chosen ? "true" : null;
    row.ariaChecked = wasRead(group) ? String(ticked.has(group.key)) : null;
    row.ariaExpanded = isBranch(group) ? String(open.has(group.key)) : null;
    return row;
  }

  function draw() {
    const hadFocus = element.contains(document.activeElement);
    visible = showSiblings([view.tree.root, ...childrenOf(view.tree.root)]);
    const wanted = visible.map((group) => rows.get(group));
    setTabStop(visible.find(({ key }) => key === focusKey) ?? visible[0]);
    if (wanted.length === element.children.length && wanted.every((row, at) => row === element.children[at]))
      return;
    fill(element, wanted);
    if (hadFocus) focus();
  }

  const focus = () => element.querySelector("[tabindex='0']").focus();

  function onkeydown(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const at = visible.findIndex(({ key }) => key === focusKey);
    const group = visible[at];
    const goTo = (other) => rows.get(other)?.focus();
    const isOpen = isBranch(group) && open.has(group.key);
    const startsWithKey = ({ label }) => label.toLowerCase().startsWith(event.key.toLowerCase());
    const typeAhead = () => goTo([...visible.slice(at + 1), ...visible].find(startsWithKey));
    const action = {
      ArrowDown: () => goTo(visible[at + 1]),
      ArrowUp: () => goTo(visible[at - 1]),
      [inwards]: () => (isOpen ? goTo(visible[at + 1]) : isBranch(group) && toggle(open, group)),
      [outwards]: () => (isOpen ? toggle(open, group) : goTo(group.parent)),
      Home: () => goTo(visible[0]),
      End: () => goTo(visible.at(-1)),
      Enter: () => choose(group),
      F2: () => rename(group),
      " ": () => tick(group),
    }[event.key];
    if (!action && event.key.length > 1) return;
    event.preventDefault();
    (action ?? typeAhead)();
  }

  /** The list's own scrolling only: scrollIntoView would move the whole page too. */
  function scrollToChosen() {
    const { offsetTop, offsetHeight } = rows.get(view.chosen);
    element.scrollTop = Math.min(
      offsetTop,
      Math.max(element.scrollTop, offsetTop + offsetHeight - element.clientHeight),
    );
  }

  function render(next) {
    heldBack = element.querySelector(".rename") && next;
    if (heldBack) return;
    const hasMoved = next.chosen.key !== view.chosen?.key;
    if (next.tree !== view.tree) rows = new Map();
    view = next;
    if (hasMoved) {
      for (const { key } of pathTo(view.chosen)) open.add(key);
      focusKey = view.chosen.key;
    }
    draw();
    if (hasMoved) requestAnimationFrame(() => rows.has(view.chosen) && scrollToChosen());
  }

  return { element, render, draw, focus };
}
