// The names on the map. They are elements, so that the browser lays out text of any direction.

import { fill, h } from "../dom.js";

const AREA_A_LABEL = 9000; // square pixels; more names would hide the dots
const HEIGHT = 18;
const MAX_WIDTH = 150;
const FONT = "600 12px system-ui, sans-serif";
const COVERED_PIXELS = 70; // the name of a group that is less tall stands beside it, or it would hide it
const OPEN_PIXELS = 260; // a group that has been zoomed this wide is named by its subclusters

const ruler = new OffscreenCanvas(1, 1).getContext("2d");
ruler.font = FONT;

/** The middle of some documents, and the box that holds nearly all: one that was moved here lies far off. */
export function extentOf(documents) {
  const [x, y] = ["x", "y"].map((axis) => Float64Array.from(documents, (doc) => doc[axis]).sort());
  const range = (values) => [0.04, 0.96].map((share) => values[Math.round(share * (values.length - 1))]);
  return { x: range(x), y: range(y), middle: { x: x[x.length >> 1], y: y[y.length >> 1] } };
}

export function mapLabels(view) {
  const element = h("div.map-labels", { "aria-hidden": "true" });
  let groups = [];
  let anchorOf;

  /** `dotsOf(group)` gives the documents that a group's name stands for. */
  function show(named, dotsOf) {
    const anchors = new Map();
    groups = named;
    anchorOf = (group) => {
      if (!anchors.has(group)) {
        const dots = dotsOf(group);
        const half = Math.min(ruler.measureText(group.label).width, MAX_WIDTH) / 2 + 3;
        anchors.set(group, dots.length > 0 && { group, half, size: dots.length, ...extentOf(dots) });
      }
      return anchors.get(group);
    };
  }

  function anchorsFrom(group) {
    const anchor = anchorOf(group);
    if (!anchor) return [];
    const [low, high] = anchor.x.map((x) => view.left({ x }));
    const inner = high - low > OPEN_PIXELS && view.zoom() > 1 ? group.children.flatMap(anchorsFrom) : [];
    return inner.length ? inner : [anchor];
  }

  /** The larger clusters come first, and a name that would cover another is left out. */
  function draw({ width, height }) {
    const drawn = [];
    for (const anchor of groups.flatMap(anchorsFrom).sort((a, b) => b.size - a.size)) {
      const { half, middle } = anchor;
      const centre = view.left(middle);
      const [top, bottom] = anchor.y.map((y) => view.top({ y }));
      const x = Math.min(Math.max(centre, half), width - half);
      const isFree = (y) =>
        y > HEIGHT / 3 &&
        y < height - HEIGHT / 3 &&
        drawn.every((other) => Math.abs(other.x - x) > other.half + half || Math.abs(other.y - y) > HEIGHT);
      const beside = [top - HEIGHT * 0.75, bottom + HEIGHT * 0.75];
      const y = (bottom - top < COVERED_PIXELS ? beside : [view.top(middle)]).find(isFree);
      if (y && centre > 0 && centre < width) drawn.push({ x, y, half, group: anchor.group });
      if (drawn.length >= (width * height) / AREA_A_LABEL) break;
    }
    fill(
      element,
      drawn.map(({ x, y, group }) =>
        h("bdi", { "--x": `${x}px`, "--y": `${y}px`, "--colour": group.colour }, group.label),
      ),
    );
  }

  return { element, show, draw };
}
