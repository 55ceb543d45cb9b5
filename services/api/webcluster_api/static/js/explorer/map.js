// The documents as dots on a canvas, which costs the page one element however many there are. Those in view
// in the list are lit, and the rest are faint.

import { fill, h, watchSize } from "../dom.js";
import { iconButton } from "../feedback.js";
import { count, documentName } from "../format.js";
import { camera, steer } from "./camera.js";
import { among } from "./filter.js";
import { extentOf, mapLabels } from "./map-labels.js";
import { branchOf, isCluster, levelOf } from "./tree.js";

const REACH = 16; // how far from a dot the pointer may be, in pixels
const KEYS = "Plus and minus zoom it, and the arrow keys move it.";
const FAINT = "rgb(140 147 160 / 22%)";
const SPECK = 1.6; // a dot of a smaller radius is drawn as a square, which is much quicker

const isPlaced = (doc) => typeof doc.x === "number";
const radiusFor = (dots, zoom) => Math.min(5.5, Math.max(1.2, (45 * zoom ** 0.75) / Math.sqrt(dots)));

export function documentMap({ reveal }, signal) {
  const eye = camera(draw);
  const labels = mapLabels(eye);
  const canvas = h("canvas", { role: "img", tabindex: 0 });
  const ring = h("div.ring", { hidden: true });
  const tip = h("div.tip", { hidden: true, "aria-hidden": "true" });
  const buttons = h(
    "div.zoom",
    {},
    iconButton("plus", "Zoom in", () => eye.zoomBy(2)),
    iconButton("minus", "Zoom out", () => eye.zoomBy(0.5)),
    iconButton("fit", "Show the whole map", () => eye.fit(null)),
  );
  const element = h("div.map", {}, canvas, labels.element, ring, buttons, tip);
  const context = canvas.getContext("2d");
  let size;
  let view;
  let placed = [];
  let lit = [];
  let litByColour = new Map();
  let ringed = null;

  function drawDots(dots, colour, radius) {
    context.fillStyle = colour;
    for (const doc of dots) {
      const [x, y] = [eye.left(doc), eye.top(doc)];
      if (x < -radius || y < -radius || x > size.width + radius || y > size.height + radius) continue;
      if (radius < SPECK) {
        context.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
      } else {
        context.beginPath();
        context.arc(x, y, radius, 0, 2 * Math.PI);
        context.fill();
      }
    }
  }

  function draw() {
    if (!size) return;
    canvas.width = Math.round(size.width * devicePixelRatio);
    canvas.height = Math.round(size.height * devicePixelRatio);
    context.scale(devicePixelRatio, devicePixelRatio);
    const radius = radiusFor(placed.length, eye.zoom());
    if (lit.length < placed.length) drawDots(placed, FAINT, radius);
    // A filter's matches are sized by their own number, so that a few among thousands stand out.
    const litRadius = view.matches ? radiusFor(view.matches.size, eye.zoom()) : radius;
    context.globalAlpha = view.matches ? 1 : 0.85;
    for (const [colour, dots] of litByColour) drawDots(dots, colour, litRadius);
    labels.draw(size);
    point(ringed);
  }

  function closest(dots, { offsetX, offsetY }) {
    let found = null;
    let least = REACH ** 2;
    for (const doc of dots) {
      const distance = (eye.left(doc) - offsetX) ** 2 + (eye.top(doc) - offsetY) ** 2;
      if (distance < least) [found, least] = [doc, distance];
    }
    return found;
  }

  /** A lit dot wins over a nearer faint one, and under a filter only matches count. */
  const dotAt = (event) => closest(lit, event) ?? (view.matches ? null : closest(placed, event));

  /** Rings a document's dot, or none. */
  function point(doc) {
    ringed = doc;
    ring.hidden = !doc || !isPlaced(doc);
    if (!ring.hidden) Object.assign(ring.style, { left: `${eye.left(doc)}px`, top: `${eye.top(doc)}px` });
  }

  function hover(doc) {
    point(doc);
    tip.hidden = !doc;
    canvas.style.cursor = doc ? "pointer" : "";
    if (!doc) return;
    tip.classList.toggle("high", eye.top(doc) > size.height / 2);
    const { colour, label } = view.tree.groupOf(doc);
    fill(tip, h("bdi", {}, documentName(doc)), h("bdi.dotted.muted", { "--colour": colour }, label));
  }

  canvas.addEventListener("pointermove", (event) => hover(event.buttons ? null : dotAt(event)));
  canvas.addEventListener("pointerleave", () => hover(null));
  steer(canvas, eye, (event) => {
    const doc = dotAt(event);
    if (doc) reveal(doc);
  });
  watchSize(
    element,
    (next) => {
      size = eye.resize(next);
      draw();
    },
    signal,
  );

  function render(next) {
    const hasMoved = next.chosen.key !== view?.chosen.key;
    view = next;
    const { tree, chosen, shown, matches } = view;
    const level = levelOf(chosen);
    placed = tree.root.documents.filter(isPlaced);
    lit = shown.filter(isPlaced);
    litByColour = Map.groupBy(lit, (doc) => (branchOf(tree.groupOf(doc), level) ?? tree.root).colour);
    labels.show(level.children.filter(isCluster), (group) =>
      among(group.documents, matches).filter(isPlaced),
    );
    canvas.ariaLabel = `Map of the list's ${count(lit.length, "document")}. ${KEYS}`;
    // The map goes to the level that the treemap shows, but stays put under a dot that was just clicked.
    if (hasMoved && !view.target) eye.fit(level.parent && extentOf(level.documents.filter(isPlaced)));
    draw();
  }

  return { element, render, point };
}
