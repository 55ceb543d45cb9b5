// A colour for each cluster. Subclusters take hues around their parent's.

// Lightness, chroma and hue in OKLCH. Neighbours in this order differ plainly, and all stand out on both the
// light and the dark background.
const PALETTE = [
  [0.6, 0.17, 265],
  [0.72, 0.15, 55],
  [0.66, 0.13, 167],
  [0.65, 0.18, 350],
  [0.61, 0.18, 298],
  [0.74, 0.14, 92],
  [0.68, 0.12, 226],
  [0.64, 0.18, 26],
  [0.69, 0.16, 132],
  [0.6, 0.09, 60],
  [0.68, 0.16, 320],
  [0.6, 0.07, 205],
];
const HUE_SPREAD = 80;
const LIGHTNESS_STEP = 0.08;
const MIN_CHROMA = 0.12; // below it, hues are hard to tell apart
const GOLDEN_RATIO = 0.618;

export const GREY = [0.66, 0.02, 262];

/** By id, so that a cluster keeps its colour through edits and updates. */
export const topShade = (id) => PALETTE[id % PALETTE.length];

/** The shade of a parent's `rank`th subcluster. Steps of the golden ratio keep any number of them apart. */
export function subShade([lightness, chroma, hue], rank) {
  const turn = ((0.5 + rank * GOLDEN_RATIO) % 1) * 2 - 1;
  const shifted = lightness + LIGHTNESS_STEP * [0, 1, -1][rank % 3];
  return [Math.min(Math.max(shifted, 0.52), 0.78), Math.max(chroma, MIN_CHROMA), hue + HUE_SPREAD * turn];
}

export const cssColour = (shade) => `oklch(${shade.map((value) => value.toFixed(3)).join(" ")})`;
