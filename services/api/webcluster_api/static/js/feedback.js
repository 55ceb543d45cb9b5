// How the page tells what is going on: announcements, toasts, busy buttons and dialogs.

import { fill, h, icon } from "./dom.js";

const TOAST_MS = 8000;
const toast = document.getElementById("toast");
let toastTimer;

/** Says something to screen readers alone. */
export function announce(text) {
  document.getElementById("announcer").textContent = text;
}

export const clearToast = () => fill(toast);

/** A button that shows only a symbol. */
export const iconButton = (symbol, label, onclick) =>
  h(
    "button.button.quiet.symbol",
    { type: "button", "aria-label": label, title: label, onclick },
    icon(symbol),
  );

function showToast(symbol, text, action) {
  clearTimeout(toastTimer);
  toast.className = symbol;
  fill(toast, icon(symbol), h("span", {}, text), action, iconButton("close", "Dismiss", clearToast));
}

/** Stays until it is dismissed. */
export const showError = (error, action) => showToast("warning", error.message, action);

export function showDone(text, action) {
  showToast("done", text, action);
  toastTimer = setTimeout(clearToast, TOAST_MS);
}

/** Runs `work` unless the button is already at it. Not `disabled`, which would drop the keyboard's focus. */
export async function whileBusy(button, work, onError = showError) {
  if (button.ariaBusy) return;
  button.ariaBusy = "true";
  clearToast();
  try {
    await work();
  } catch (error) {
    if (error.name !== "AbortError") onError(error);
  } finally {
    button.ariaBusy = null;
  }
}

/** A button that is busy until `work` ends, and shows its failure. */
export function actionButton(classes, work, ...content) {
  const button = h(
    `button.button${classes}`,
    { type: "button", onclick: () => whileBusy(button, work) },
    content,
  );
  return button;
}

export const notice = (kind, ...content) =>
  h(`div.notice.${kind}`, {}, icon(kind === "info" ? "info" : "warning"), h("div", {}, content));

/**
 * Asks in a modal dialog, and resolves to the form's values or to null if it is dismissed. `work` gets the
 * values first: while it fails the dialog stays open, with the reason and all that was typed.
 */
export function ask(title, content, submit, work = () => {}) {
  return new Promise((resolve) => {
    let answer = null;
    const problem = h("div", { role: "alert" });
    async function finish() {
      const values = new FormData(form);
      await work(values);
      answer = values;
      close();
    }
    function onsubmit(event) {
      event.preventDefault();
      fill(problem);
      whileBusy(submit, finish, (error) => fill(problem, notice("error", error.message)));
    }
    function onclose() {
      removeEventListener("hashchange", close);
      dialog.remove();
      resolve(answer);
    }
    const close = () => dialog.close();
    const cancel = h("button.button", { type: "button", onclick: close }, submit ? "Cancel" : "Close");
    const buttons = h("div.actions", {}, cancel, submit);
    const form = h("form", { onsubmit }, h("h2", {}, title), content, problem, buttons);
    const dialog = h("dialog", { "aria-label": title, onclose }, form);
    addEventListener("hashchange", close);
    document.body.append(dialog);
    dialog.showModal();
  });
}
