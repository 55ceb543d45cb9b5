// The documents as dots on a canvas, which costs the page one element however many there are.

import { fill, h } from "../dom.js";
import { count } from "../format.js";
import { documentName } from "./documents.js";
import { groupOf, isCluster } from "./groups.js";

const MARGIN = 24;
const REACH = 16; // how far from a dot the pointer may be, in pixels
const CROWDED = 500;
const MAX_LABELS = 16;
const LABEL_LENGTH = 24;
const LABEL_HEIGHT = 16;

const isPlaced = (doc) => doc.x !== null;
const quantile = (values, share) => Float64Array.from(values).sort()[Math.floor(values.length * share)];
const shorten = (text) =>
  [...text].length > LABEL_LENGTH ? `${[...text].slice(0, LABEL_LENGTH - 1).join("")}…` : text;

export function documentMap(groups, onChoose, signal) {
  const documents = groups.flatMap((group) => group.documents).filter(isPlaced);
  const radius = Math.min(5.5, Math.max(1.3, 45 / Math.sqrt(documents.length)));
  // A label stands above its cluster, where it hides no dot; on a crowded map that place is a neighbour's.
  const [share, lift] = documents.length > CROWDED ? [0.5, 0] : [0.1, LABEL_HEIGHT];
  const anchors = groups.filter(isCluster).map((group) => {
    const placed = group.documents.filter(isPlaced);
    return {
      group,
      x: quantile(
        placed.map((doc) => doc.x),
        0.5,
      ),
      y: quantile(
        placed.map((doc) => doc.y),
        share,
      ),
    };
  });
  const description = `Map of ${count(documents.length, "document")}, coloured by cluster. The list of documents has the same ones.`;
  const canvas = h("canvas", { role: "img", "aria-label": description });
  const ring = h("div.ring", { hidden: true });
  const tip = h("div.tip", { hidden: true, "aria-hidden": "true" });
  const element = h("div.map", {}, canvas, ring, tip);
  const context = canvas.getContext("2d");
  let width = 0;
  let height = 0;
  let lit = null; // the documents that stand out, or null for all

  const left = ({ x }) => MARGIN + x * (width - 2 * MARGIN);
  const top = ({ y }) => MARGIN + y * (height - 2 * MARGIN);

  function drawDots(dots, opacity) {
    context.globalAlpha = opacity;
    let colour;
    for (const doc of dots) {
      if (groupOf(doc).colour !== colour) context.fillStyle = colour = groupOf(doc).colour;
      context.beginPath();
      context.arc(left(doc), top(doc), radius, 0, 2 * Math.PI);
      context.fill();
    }
    context.globalAlpha = 1;
  }

  /** The larger clusters come first, and a label that would cover another is left out. */
  function drawLabels() {
    const { color, backgroundColor, fontFamily } = getComputedStyle(element);
    Object.assign(context, {
      font: `600 12px ${fontFamily}`,
      textAlign: "center",
      textBaseline: "middle",
      lineJoin: "round",
      lineWidth: 4,
      fillStyle: color,
      strokeStyle: backgroundColor,
    });
    const litGroups = lit && new Set(lit.map(groupOf));
    const drawn = [];
    for (const anchor of anchors.filter(({ group }) => litGroups?.has(group) ?? true).slice(0, MAX_LABELS)) {
      const text = shorten(anchor.group.label);
      const half = context.measureText(text).width / 2 + 4;
      const x = Math.min(Math.max(left(anchor), half), width - half);
      const y = top(anchor) - lift;
      if (
        drawn.some(
          (other) => Math.abs(other.x - x) < other.half + half && Math.abs(other.y - y) < LABEL_HEIGHT,
        )
      )
        continue;
      drawn.push({ x, y, half });
      context.strokeText(text, x, y);
      context.fillText(text, x, y);
    }
  }

  function draw() {
    if (!width) return;
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    context.scale(devicePixelRatio, devicePixelRatio);
    drawDots(documents, lit ? 0.16 : 0.85);
    if (lit) drawDots(lit, 1);
    drawLabels();
  }

  function nearest({ offsetX, offsetY }) {
    let found = null;
    let least = REACH ** 2;
    for (const doc of documents) {
      const distance = (left(doc) - offsetX) ** 2 + (top(doc) - offsetY) ** 2;
      if (distance < least) [found, least] = [doc, distance];
    }
    return found;
  }

  /** Rings a document's dot, or none. */
  function point(doc) {
    ring.hidden = !doc || !isPlaced(doc);
    if (!ring.hidden) Object.assign(ring.style, { left: `${left(doc)}px`, top: `${top(doc)}px` });
  }

  function hover(doc) {
    point(doc);
    tip.hidden = !doc;
    canvas.style.cursor = doc ? "pointer" : "";
    if (!doc) return;
    tip.classList.toggle("high", doc.y > 0.5);
    const group = groupOf(doc);
    fill(
      tip,
      h("bdi", {}, documentName(doc)),
      h("bdi.dotted.muted", { "--colour": group.colour }, group.label),
    );
  }

  canvas.addEventListener("pointermove", (event) => hover(nearest(event)));
  canvas.addEventListener("pointerleave", () => hover(null));
  canvas.addEventListener("click", (event) => {
    const doc = nearest(event);
    if (doc) onChoose(doc);
  });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw, { signal });
  const resizing = new ResizeObserver(([{ contentRect }]) => {
    ({ width, height } = contentRect);
    point(null);
    draw();
  });
  resizing.observe(element);
  signal.addEventListener("abort", () => resizing.disconnect());

  function highlight(shown) {
    lit = shown?.filter(isPlaced) ?? null;
    draw();
  }

  return { element, highlight, point };
}
