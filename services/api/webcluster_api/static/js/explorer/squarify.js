// The squarified treemap layout of Bruls, Huizing and van Wijk.

const sum = (values) => values.reduce((total, value) => total + value, 0);

/** The aspect ratio of the least square tile when these areas form a strip along a side. */
function worstRatio(areas, side) {
  const thickness = sum(areas) / side;
  return Math.max(...areas.map((area) => Math.max(thickness ** 2 / area, area / thickness ** 2)));
}

/** A rectangle {x, y, width, height} for each positive size, in order. Largest first gives the squarest tiles. */
export function squarify(sizes, width, height) {
  const scale = (width * height) / sum(sizes);
  const areas = sizes.map((size) => size * scale);
  const tiles = [];
  let x = 0;
  let y = 0;
  while (areas.length) {
    const isColumn = width - x >= height - y;
    const side = isColumn ? height - y : width - x;
    const strip = [areas.shift()];
    while (areas.length && worstRatio([...strip, areas[0]], side) <= worstRatio(strip, side))
      strip.push(areas.shift());
    const thickness = sum(strip) / side;
    let along = 0;
    for (const area of strip) {
      const length = area / thickness;
      tiles.push(
        isColumn
          ? { x, y: y + along, width: thickness, height: length }
          : { x: x + along, y, width: length, height: thickness },
      );
      along += length;
    }
    if (isColumn) x += thickness;
    else y += thickness;
  }
  return tiles;
}
