// Previous and Next for a long list, which is how the page stays small whatever the job's size.

import { h } from "./dom.js";
import { number } from "./format.js";

/** Null when everything fits on one page. Pages count from 1, and `turn` gets the new one. */
export function pager({ page, size, total }, turn) {
  if (total <= size) return null;
  const step = (label, to, disabled) =>
    h("button.button", { type: "button", disabled, onclick: () => turn(to) }, label);
  const [first, last] = [(page - 1) * size + 1, Math.min(page * size, total)];
  return h(
    "nav.pager",
    { "aria-label": "Pages" },
    step("Previous", page - 1, page === 1),
    h("span.muted", {}, `${number(first)}–${number(last)} of ${number(total)}`),
    step("Next", page + 1, last === total),
  );
}

/** The nearest page that exists. */
export const validPage = (page, size, total) => Math.max(Math.min(page, Math.ceil(total / size)), 1);

/** One page of `items` as `render` shows them, and the pager. */
export function paged(items, size, wanted, render, turn) {
  const page = validPage(wanted, size, items.length);
  return [
    render(items.slice((page - 1) * size, page * size)),
    pager({ page, size, total: items.length }, turn),
  ];
}
