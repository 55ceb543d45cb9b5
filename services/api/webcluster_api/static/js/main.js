// Shows the view that the address names. A view gets `show(title, ...content)` and a signal that
// aborts when the user leaves it.

import { fill } from "./dom.js";
import { clearError } from "./feedback.js";
import { historyView } from "./views/history.js";
import { homeView } from "./views/home.js";
import { jobView } from "./views/job.js";
import { failure, loading, notFound } from "./views/states.js";

const ROUTES = [
  [/^(?:#\/?)?$/, homeView],
  [/^#\/jobs(?:\?offset=(\d+))?$/, historyView],
  [/^#\/jobs\/([0-9a-f]{32})(?:\/(\w+))?$/, jobView],
];
const PATIENCE_MS = 250; // a view that comes sooner replaces the last one with no flash of "Loading"

const main = document.querySelector("main");
let leaving = new AbortController();

async function route({ isFirst = false } = {}) {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const placeholder = setTimeout(() => signal.aborted || fill(main, loading()), PATIENCE_MS);

  function show(title, ...content) {
    if (signal.aborted) return;
    clearTimeout(placeholder);
    document.title = title ? `${title} · webcluster` : "webcluster";
    fill(main, content);
    scrollTo(0, 0);
    if (!isFirst) main.querySelector("h1").focus({ preventScroll: true });
  }

  clearError();
  for (const link of document.querySelectorAll(".masthead nav a")) {
    link.ariaCurrent = link.hash === (location.hash || "#/") ? "page" : null;
  }
  const [pattern, view] = ROUTES.find(([pattern]) => pattern.test(location.hash)) ?? [];
  if (!view) return show("Not found", notFound());
  try {
    await view({ show, signal }, ...pattern.exec(location.hash).slice(1));
  } catch (error) {
    if (error.status === 404) show("Not found", notFound());
    else show("Error", failure(error, route));
  }
}

addEventListener("hashchange", () => route());
// Where no view takes a dropped file, the browser would leave the page to show it.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
route({ isFirst: true });
