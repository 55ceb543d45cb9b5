// Shows the view that the address names. A view gets `show(title, ...content)`, what the service says of
// itself, and a signal that aborts when the user leaves. It may return a function, which is then asked first
// about each new address and returns true if it has shown it.

import { currentAddress } from "./address.js";
import * as api from "./api.js";
import { fill } from "./dom.js";
import { clearToast } from "./feedback.js";
import { showOwner } from "./key.js";
import { historyView } from "./views/history.js";
import { homeView } from "./views/home.js";
import { jobView } from "./views/job.js";
import { failure, loading, notFound, setTitle } from "./views/states.js";

const ROUTES = [
  [/^\/$/, homeView],
  [/^\/jobs$/, historyView],
  [/^\/jobs\/([0-9a-f]{32})(?:\/\w+)?$/, jobView],
];
const PATIENCE_MS = 250; // a view that comes sooner replaces the last one with no flash of "Loading"

const main = document.querySelector("main");
let leaving = new AbortController();
let followAddress = null;

async function route({ isFirst = false } = {}) {
  followAddress = null;
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const placeholder = setTimeout(() => signal.aborted || fill(main, loading()), PATIENCE_MS);

  function show(title, ...content) {
    if (signal.aborted) return;
    clearTimeout(placeholder);
    setTitle(title);
    fill(main, content);
    scrollTo(0, 0);
    if (!isFirst) main.querySelector("h1").focus({ preventScroll: true });
  }

  clearToast();
  const { path } = currentAddress();
  for (const link of document.querySelectorAll(".masthead nav a")) {
    link.ariaCurrent = link.hash === `#${path}` ? "page" : null;
  }
  const [pattern, view] = ROUTES.find(([pattern]) => pattern.test(path)) ?? [];
  if (!view) return show("Not found", notFound());
  try {
    const service = await api.about(signal);
    showOwner(service.owner);
    const follower = await view({ show, service, signal }, ...pattern.exec(path).slice(1));
    if (!signal.aborted) followAddress = follower;
  } catch (error) {
    if (error.status === 404) show("Not found", notFound());
    else show("Error", failure(error, route));
  }
}

addEventListener("hashchange", () => followAddress?.() || route());
// Where no view takes a dropped file, the browser would leave the page to show it.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
route({ isFirst: true });
