// Dragging documents onto a cluster moves them, and dragging a cluster onto another merges it.

import { h } from "../dom.js";
import { isCluster, isWithin, wasRead } from "./tree.js";

const TYPE = "application/x-webcluster";
let carried = null; // {documents} or {cluster}: a drag's own data can't be read until it is dropped

/** `load()` gives what is carried, with the `caption` that follows the pointer. */
export function makeDraggable(element, load) {
  element.draggable = true;
  element.addEventListener("dragstart", (event) => {
    carried = load();
    const caption = document.body.appendChild(h("bdi.drag-caption", {}, carried.caption));
    event.dataTransfer.setData(TYPE, "");
    event.dataTransfer.setDragImage(caption, -12, -8);
    setTimeout(() => caption.remove());
  });
  element.addEventListener("dragend", () => (carried = null));
}

const accepts = (group) =>
  carried?.cluster ? isCluster(group) && !isWithin(group, carried.cluster) : carried && wasRead(group);

export function makeDropTarget(element, group, editor) {
  element.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes(TYPE) || !accepts(group)) return;
    event.preventDefault();
    element.classList.add("drop-target");
  });
  element.addEventListener("dragleave", () => element.classList.remove("drop-target"));
  element.addEventListener("drop", (event) => {
    element.classList.remove("drop-target");
    if (!accepts(group)) return;
    event.preventDefault();
    if (carried.cluster) editor.merge([carried.cluster], group);
    else editor.move(carried.documents, group);
  });
}
