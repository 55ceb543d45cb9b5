// Previous and Next for a long list, which is how the page stays small whatever the job's size.

import { h } from "./dom.js";
import { number } from "./format.js";

/** Null when everything fits on one page. `go` gets the new offset. */
export function pager({ offset, size, total }, go) {
  if (total <= size) return null;
  const step = (label, to) =>
    h("button.button", { type: "button", disabled: to < 0 || to >= total, onclick: () => go(to) }, label);
  return h(
    "nav.pager",
    { "aria-label": "Pages" },
    step("Previous", offset - size),
    h(
      "span.muted",
      {},
      `${number(offset + 1)}–${number(Math.min(offset + size, total))} of ${number(total)}`,
    ),
    step("Next", offset + size),
  );
}
