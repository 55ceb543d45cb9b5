// How the page tells what is going on: announcements, errors, busy buttons and dialogs.

import { fill, h, icon } from "./dom.js";

const toast = document.getElementById("toast");

/** Says something to screen readers alone. */
export function announce(text) {
  document.getElementById("announcer").textContent = text;
}

export const clearError = () => fill(toast);

function showError(error) {
  fill(
    toast,
    icon("warning"),
    h("span", {}, error.message),
    h("button.button.quiet", { type: "button", "aria-label": "Dismiss", onclick: clearError }, icon("close")),
  );
}

/** Runs `work` unless the button is already at it. Not `disabled`, which would drop the keyboard's focus. */
export async function whileBusy(button, work, onError = showError) {
  if (button.ariaBusy) return;
  button.ariaBusy = "true";
  clearError();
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

/** Asks in a modal dialog. Resolves to the form's values, or to null if it is dismissed. */
export function ask(title, content, submit) {
  return new Promise((resolve) => {
    let answer = null;
    const onsubmit = (event) => {
      event.preventDefault();
      answer = new FormData(event.target);
      dialog.close();
    };
    const onclose = () => {
      dialog.remove();
      resolve(answer);
    };
    const cancel = h("button.button", { type: "button", onclick: () => dialog.close() }, "Cancel");
    const dialog = h(
      "dialog",
      { "aria-label": title, onclose },
      h("form", { onsubmit }, h("h2", {}, title), content, h("div.actions", {}, cancel, submit)),
    );
    document.body.append(dialog);
    dialog.showModal();
  });
}
