// The form that starts a job.

import { openJob } from "../address.js";
import { fill, h } from "../dom.js";
import { notice, whileBusy } from "../feedback.js";
import { field, select, sizeFields, valuesIn } from "../fields.js";
import { keptUpload, restoreDraft, saveDraft } from "./draft.js";
import { sourceTabs } from "./source-tabs.js";
import { crawled, pasted, searched, uploaded } from "./sources.js";

const textInput = (name) => h("input", { name, maxlength: 1000, autocomplete: "off", dir: "auto" });

const languageField = (name, placeholder) =>
  field(h("input", { name, maxlength: 2, placeholder, autocapitalize: "off" }), { hint: "such as de" });

const menu = (name, choices) => field(select({ name }, choices));

const moreOptions = (service) =>
  h(
    "details",
    {},
    h("summary", {}, "More options"),
    h(
      "div.field-row",
      {},
      field(textInput("name"), { hint: "for the list of jobs" }),
      field(textInput("query"), { hint: "the search that found these pages" }),
      sizeFields(),
      languageField("language", "Detected"),
      menu("fetch", [
        ["", "Automatic"],
        ["always", "Always"],
        ["never", "Never"],
      ]),
      menu("features", [
        ["", "Automatic"],
        ["semantic", "Meaning and words"],
        ["lexical", "Words alone"],
      ]),
      service.naming && [
        menu("naming", [
          ["", "With the pages' own phrases"],
          ["model", "With a language model, and summarise"],
        ]),
        languageField("label_language", "That of the pages"),
      ],
    ),
  );

export function jobForm(service, backends, signal) {
  const upload = uploaded(service, keptUpload);
  const sources = sourceTabs(
    [pasted(service, { takesSite: true }), crawled(), upload, searched(backends)],
    signal,
  );
  const options = moreOptions(service);
  const problem = h("div", { role: "alert" });
  const button = h("button.button.primary.large", {}, "Find topics");

  function offer(name, isOffered) {
    const control = form.elements[name];
    if (control) control.parentElement.hidden = control.disabled = !isOffered;
  }

  function refresh() {
    sources.showChosen();
    offer("query", !sources.chosen().hasQuery);
    offer("label_language", form.elements.naming?.value === "model");
    saveDraft(form);
  }

  function clear() {
    const source = form.elements.source.value;
    form.reset();
    form.elements.source.value = source;
    upload.take(null);
    fill(problem);
    refresh();
  }

  function onsubmit(event) {
    event.preventDefault();
    fill(problem);
    const start = async () => openJob(await sources.submit(valuesIn(options)));
    whileBusy(button, start, (error) => fill(problem, notice("error", error.message)));
  }

  const form = h(
    "form.card.job-form",
    { "aria-label": "New job", onsubmit, oninput: refresh },
    sources.element,
    options,
    problem,
    h("div.actions", {}, button, h("button.button.large", { type: "button", onclick: clear }, "Clear")),
  );
  sources.element.addEventListener("change", () => fill(problem));
  // The browser can point at a wrong value only if it is in sight. The event does not bubble.
  options.addEventListener("invalid", () => (options.open = true), { capture: true });
  restoreDraft(form);
  refresh();
  options.open = Object.keys(valuesIn(options)).length > 0; // no option applies unseen
  return form;
}
