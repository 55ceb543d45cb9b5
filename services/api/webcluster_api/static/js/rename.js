// Renaming in place.

import { h } from "./dom.js";

/**
 * Puts a text field where `element` stands. Enter or leaving the field calls `save(text)` if the text has
 * changed; Escape drops it. After a key, the focus returns to where it was. `onEnd` is called either way.
 */
export function renameInPlace(element, { label, value, save, onEnd }) {
  if (element.hidden) return;
  const opener = document.activeElement;
  const input = h("input.rename", { "aria-label": label, value, maxlength: 1000, dir: "auto" });
  const listening = new AbortController();

  function finish(isKept, nextFocus) {
    listening.abort();
    input.remove();
    element.hidden = false;
    nextFocus?.focus();
    onEnd?.();
    const text = input.value.trim();
    if (isKept && text !== value) save(text);
  }

  function onKey(event) {
    event.stopPropagation();
    if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    finish(event.key === "Enter", opener);
  }

  const { signal } = listening;
  input.addEventListener("keydown", onKey, { signal });
  input.addEventListener("blur", () => finish(true), { signal });
  for (const type of ["click", "dblclick"]) input.addEventListener(type, (event) => event.stopPropagation());
  element.hidden = true;
  element.after(input);
  input.focus();
  input.select();
}
