// The API key: kept for this tab or, if its holder asks, on this device.

import { fill, h, icon } from "./dom.js";
import { ask, notice } from "./feedback.js";
import { quoted } from "./format.js";

const NAME = "webcluster.key";
const button = document.getElementById("key");
let asking = null;

export const storedKey = () => sessionStorage.getItem(NAME) ?? localStorage.getItem(NAME);

function forget() {
  sessionStorage.removeItem(NAME);
  localStorage.removeItem(NAME);
  button.hidden = true;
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
  return true;
}

/** Resolves to whether a key was given. Requests that are refused together share one dialog. */
export function askForKey() {
  asking ??= prompt().finally(() => (asking = null));
  return asking;
}

/** Shows whose key is in use, on a button that offers to forget it. */
export function showOwner(owner) {
  button.hidden = !owner;
  fill(button, icon("key-shape"), h("span.unseen", {}, "Key of "), h("bdi", {}, owner));
  button.onclick = async () => {
    const kept = localStorage.getItem(NAME) ? "on this device" : "until this tab closes";
    const text = h("p.muted", {}, `You see the jobs of ${quoted(owner)}. The key is kept ${kept}.`);
    if (!(await ask("Your API key", text, h("button.button.primary", {}, "Forget key")))) return;
    forget();
    sessionStorage.clear(); // what its holder typed
    location.reload(); // so that nothing which the key opened stays on the page
  };
}
