// What stands in for a view that is loading, missing or broken.

import { h, icon } from "../dom.js";

export function setTitle(title) {
  document.title = title ? `${title} · webcluster` : "webcluster";
}

export const heading = (...content) => h("h1", { tabindex: -1 }, content);

export const loading = () => h("p.loading", { role: "status" }, "Loading…");

export const empty = (title, text, action) =>
  h("div.empty", {}, h("p.empty-title", {}, title), h("p.muted", {}, text), action);

const message = (symbol, title, text, action) =>
  h("div.narrow.card.empty", {}, icon(symbol), heading(title), h("p.muted", {}, text), action);

export const notFound = () =>
  message(
    "search",
    "Nothing here",
    "The link may be incomplete, or its job was deleted, has expired or belongs to another key.",
    h("a.button.primary", { href: "#/jobs" }, "See your jobs"),
  );

const tryAgain = (error, again) =>
  h(
    "button.button",
    { type: "button", onclick: () => again() },
    error.status === 401 ? "Enter key" : "Try again",
  );

export const failure = (error, again) =>
  message("warning", "This could not be shown", error.message, tryAgain(error, again));
