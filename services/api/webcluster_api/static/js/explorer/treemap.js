// One level of the tree as tiles whose areas are their sizes, each showing its own subclusters.

import { fill, h, icon, moveByArrows, place, watchSize } from "../dom.js";
import { count, number } from "../format.js";
import { changeBadges } from "./cluster-tree.js";
import { makeDropTarget } from "./dragging.js";
import { among } from "./filter.js";
import { squarify } from "./squarify.js";
import { isCluster, levelOf, wasRead } from "./tree.js";

const NAMEABLE_AREA = 3000; // square pixels in which a short name can be read
const HEADER = 24; // the height of a tile's own name, above its subclusters
const INSET = 4;
const NESTING_SIZE = { width: 110, height: 84 };

const isClusterPart = ({ group }) => group && isCluster(group);
const sum = (parts) => parts.reduce((total, { size }) => total + size, 0);

/** The group's clusters and the documents that are in none of them, by size. */
function partsOf(group, matches) {
  const sizeOf = ({ documents }) => among(documents, matches).length;
  const parts = group.children.filter(wasRead).map((child) => ({ group: child, size: sizeOf(child) }));
  if (group.parent) parts.push({ size: sizeOf(group) - sum(parts) });
  return parts.filter(({ size }) => size).sort((a, b) => b.size - a.size);
}

/** Cuts the parts into runs that, each filling the area, leave every tile room for its name. */
function screensOf(parts, area) {
  const screens = [];
  const isNameable = (run) => run.every(({ size }) => (size / sum(run)) * area >= NAMEABLE_AREA);
  for (const part of parts) {
    if (screens.length && isNameable([...screens.at(-1), part])) screens.at(-1).push(part);
    else screens.push([part]);
  }
  return screens;
}

/** The documents in no cluster take a strip at the bottom, if they fill one that can bear a name. */
function laidOut(parts, { width, height }, makeTile) {
  const heightOf = ({ size }) => (size / sum(parts)) * height;
  const strip = parts.find((part) => !isClusterPart(part) && heightOf(part) >= HEADER);
  const others = parts.filter((part) => part !== strip);
  const y = strip ? height - heightOf(strip) : height;
  const boxes = [
    ...squarify(
      others.map(({ size }) => size),
      width,
      y,
    ),
    { x: 0, y, width, height: height - y },
  ];
  return others.concat(strip ?? []).map((part, at) => place(makeTile(part, boxes[at]), boxes[at]));
}

const caption = (label, size, badges) =>
  h("span.tile-text", {}, h("bdi", {}, label), h("span.tile-size", {}, number(size), badges));

export function treemap({ choose, editor }, signal) {
  const tiles = h("div.tiles", { role: "group", "aria-label": "Clusters by size" });
  const more = h("div.treemap-more");
  const element = h("div.treemap", {}, tiles, more);
  let view;
  let room;
  let screen = null; // null until the user turns: the one with the chosen cluster
  moveByArrows(tiles, "button");

  const remainder = ({ size }) => h("div.tile.remainder", {}, caption("In no subcluster", size));

  function subtile(part) {
    const { group, size } = part;
    if (!group) return h("span");
    function onclick(event) {
      event.stopPropagation();
      choose(group, { staysInPane: true });
    }
    const attributes = { title: `${group.label}, ${count(size, "document")}`, onclick };
    return h("span.tile.subtile", attributes, caption(group.label, size));
  }

  function tile(part, box) {
    const { group, size } = part;
    if (!group) return remainder(part);
    const name = `${group.label}, ${count(size, "document")}`;
    const isChosen = group === view.chosen;
    const isNesting =
      group.children.length > 0 && box.width >= NESTING_SIZE.width && box.height >= NESTING_SIZE.height;
    const inner = {
      x: INSET / 2,
      y: HEADER,
      width: box.width - 2 * INSET,
      height: box.height - HEADER - 1.5 * INSET,
    };
    const button = h(
      `button.tile${isNesting ? ".nesting" : ""}`,
      {
        type: "button",
        title: name,
        "aria-label": name,
        "aria-pressed": String(isChosen),
        tabindex: -1,
        "--colour": group.colour,
        onclick: () => choose(isChosen ? group.parent : group, { staysInPane: true }),
      },
      caption(group.label, size, changeBadges(group)),
      isNesting &&
        place(h("span.subtiles", {}, laidOut(partsOf(group, view.matches), inner, subtile)), inner),
    );
    makeDropTarget(button, group, editor);
    return button;
  }

  function turnButton(to, ...content) {
    function onclick() {
      screen = to;
      draw();
    }
    return h("button.button.quiet", { type: "button", onclick }, content);
  }

  function draw() {
    if (!room) return;
    const hadFocus = element.contains(document.activeElement);
    const screens = screensOf(partsOf(levelOf(view.chosen), view.matches), room.width * room.height);
    const holding = screens.findIndex((parts) => parts.some(({ group }) => group === view.chosen));
    const at = Math.max(Math.min(screen ?? holding, screens.length - 1), 0);
    const rest = screens.slice(at + 1).flat();
    fill(
      more,
      at > 0 && turnButton(at - 1, icon("back"), "Back"),
      rest.length > 0 &&
        turnButton(at + 1, `${rest.length} more, with ${count(sum(rest), "document")}`, icon("chevron")),
    );
    fill(tiles, laidOut(screens[at] ?? [], tiles.getBoundingClientRect(), tile));
    const stop = tiles.querySelector("[aria-pressed=true]") ?? tiles.querySelector("button");
    if (stop) stop.tabIndex = 0; // one stop for Tab; the arrows reach the rest
    if (hadFocus) stop?.focus();
  }

  watchSize(
    element,
    (size) => {
      room = size;
      draw();
    },
    signal,
  );

  function render(next) {
    const isZoom = view && levelOf(view.chosen).key !== levelOf(next.chosen).key;
    view = next;
    screen = null;
    tiles.classList.toggle("zoomed", Boolean(isZoom));
    draw();
  }

  return { element, render };
}
