// A choice among sources of documents, which the form for a new job and the dialog for an update share.

import * as api from "../api.js";
import { h, icon } from "../dom.js";
import { showError } from "../feedback.js";

/** Calls `take` with files that are dropped anywhere on the page. */
function acceptDrops(element, take, signal) {
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  addEventListener("dragover", (event) => element.classList.toggle("dropping", hasFiles(event)), { signal });
  addEventListener("dragleave", () => element.classList.remove("dropping"), { signal });
  const ondrop = (event) => {
    element.classList.remove("dropping");
    if (event.dataTransfer.files.length) take(event.dataTransfer.files);
  };
  addEventListener("drop", ondrop, { signal });
}

export function sourceTabs(sources, signal) {
  const radios = sources.map(({ title }, at) =>
    h("input.unseen", { type: "radio", name: "source", value: title, checked: at === 0 }),
  );
  const panels = sources.map(({ fields }) => h("fieldset", {}, fields));
  const tabs = sources.map(({ symbol, title }, at) => h("label", {}, radios[at], icon(symbol), title));
  const element = h(
    "div.stack.sources",
    { onchange: showChosen },
    h("div.tabs", { role: "radiogroup", "aria-label": "Source of documents" }, tabs),
    panels,
  );
  const chosen = () => sources[radios.findIndex((radio) => radio.checked)];

  // Disabled, so that the required fields of the other sources don't hold the form back.
  function showChosen() {
    panels.forEach((panel, at) => (panel.hidden = panel.disabled = !radios[at].checked));
  }

  function takeDropped(files) {
    if (files.length > 1) return showError(new Error("Drop one file at a time."));
    const at = sources.findIndex((source) => source.take);
    sources[at].take(files[0]);
    radios[at].click();
  }

  /** Starts a job from the chosen source or, with `parent`, an update. A new job takes its file's name. */
  async function submit(options, parent) {
    const { list, fields, fileName } = await chosen().request();
    const named = fileName && !parent && !options.query ? { name: fileName } : {};
    try {
      return await api.submit({ list, fields: { ...named, ...options, ...fields }, parent }, signal);
    } catch (error) {
      if (error.problem?.choices) chosen().askForColumn(error.problem);
      throw error;
    }
  }

  showChosen();
  acceptDrops(element, takeDropped, signal);
  return { element, chosen, showChosen, submit };
}
