// The API key: kept for this tab or, if its holder asks, on this device.

import { h } from "./dom.js";
import { ask, notice } from "./feedback.js";

const NAME = "webcluster.key";
const forgetButton = document.getElementById("forget-key");
let asking = null;

export const storedKey = () => sessionStorage.getItem(NAME) ?? localStorage.getItem(NAME);

function forget() {
  sessionStorage.removeItem(NAME);
  localStorage.removeItem(NAME);
  forgetButton.hidden = true;
}

async function prompt() {
  const wasRefused = storedKey() !== null;
  forget();
  const input = h("input", { type: "password", name: "key", required: true, pattern: ".*\\S.*" });
  const answer = await ask(
    "Enter your API key",
    [
      h("p.muted", {}, "This service needs a key. Whoever runs it can give you one."),
      wasRefused && h("div", { role: "alert" }, notice("error", "That key was not accepted.")),
      h("label.field", {}, "API key", input),
      h("label.check", {}, h("input", { type: "checkbox", name: "remember" }), "Remember on this device"),
    ],
    h("button.button.primary", {}, "Continue"),
  );
  if (!answer) return false;
  (answer.has("remember") ? localStorage : sessionStorage).setItem(NAME, answer.get("key").trim());
  forgetButton.hidden = false;
  return true;
}

/** Resolves to whether a key was given. Requests that are refused together share one dialog. */
export function askForKey() {
  asking ??= prompt().finally(() => (asking = null));
  return asking;
}

forgetButton.hidden = storedKey() === null;
forgetButton.addEventListener("click", () => {
  forget();
  location.reload(); // so that nothing which the key opened stays on the page
});
