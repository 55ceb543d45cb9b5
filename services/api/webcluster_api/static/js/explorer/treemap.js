// The clusters as tiles whose areas are their sizes.

import { h, moveByArrows } from "../dom.js";
import { count, number } from "../format.js";
import { squarify } from "./squarify.js";

export function treemap(groups, onChoose, signal) {
  const bySize = groups.toSorted((a, b) => b.documents.length - a.documents.length);
  const sizes = bySize.map((group) => group.documents.length);
  const tiles = bySize.map((group, at) => {
    const name = `${group.label}, ${count(sizes[at], "document")}`;
    return h(
      "button.tile",
      {
        type: "button",
        title: name,
        "aria-label": name,
        "--colour": group.colour,
        onclick: () => onChoose(group),
      },
      h("span.tile-text", {}, h("bdi", {}, group.label), h("span", {}, number(sizes[at]))),
    );
  });
  const element = h("div.treemap", {}, tiles);
  moveByArrows(element, "button");

  const resizing = new ResizeObserver(
    ([
      {
        contentRect: { width, height },
      },
    ]) => {
      if (!width || !height) return;
      squarify(sizes, width, height).forEach((tile, at) => {
        const [left, top, across, down] = [tile.x, tile.y, tile.width, tile.height].map(
          (value) => `${value}px`,
        );
        Object.assign(tiles[at].style, { left, top, width: across, height: down });
      });
    },
  );
  resizing.observe(element);
  signal.addEventListener("abort", () => resizing.disconnect());

  function highlight(chosen) {
    const chosenAt = bySize.indexOf(chosen);
    tiles.forEach((tile, at) => {
      tile.ariaPressed = String(at === chosenAt);
      tile.tabIndex = at === Math.max(chosenAt, 0) ? 0 : -1; // one stop for Tab; the arrows reach the rest
    });
  }

  return { element, highlight };
}
