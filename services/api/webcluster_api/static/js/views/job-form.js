// The form that starts a job.

import { fill, h, icon } from "../dom.js";
import { notice, whileBusy } from "../feedback.js";
import { jobLink } from "../format.js";
import { field, pasted, searched, select, uploaded } from "./sources.js";

// An empty value leaves the choice to the service.
const moreOptions = () =>
  h(
    "details",
    {},
    h("summary", {}, "More options"),
    h(
      "div.field-row",
      {},
      field(
        "Number of clusters",
        h("input", { name: "k", type: "number", min: 1, max: 1000, placeholder: "Automatic" }),
      ),
      field(
        "Language",
        h("input", { name: "language", maxlength: 2, placeholder: "Detected" }),
        "such as de",
      ),
      field(
        "Fetch pages",
        select({ name: "fetch" }, [
          ["", "When they come without text"],
          ["always", "Always"],
          ["never", "Never"],
        ]),
      ),
      field(
        "Compare by",
        select({ name: "features" }, [
          ["", "Automatic"],
          ["semantic", "Meaning and words"],
          ["lexical", "Words alone"],
        ]),
      ),
    ),
  );

/** Calls `take` with files that are dropped anywhere on the page. */
function acceptDrops(form, take, signal) {
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  addEventListener("dragover", (event) => form.classList.toggle("dropping", hasFiles(event)), { signal });
  addEventListener("dragleave", () => form.classList.remove("dropping"), { signal });
  const ondrop = (event) => {
    form.classList.remove("dropping");
    if (event.dataTransfer.files.length) take(event.dataTransfer.files);
  };
  addEventListener("drop", ondrop, { signal });
}

export function jobForm(backends, signal) {
  const upload = uploaded();
  const sources = [pasted(), upload, searched(backends)];
  const radios = sources.map((source) =>
    h("input.unseen", { type: "radio", name: "source", onchange: () => choose(source) }),
  );
  const sourceFields = h("div");
  const query = h("input", { name: "query", maxlength: 1000, autocomplete: "off" });
  const queryField = h("div");
  const options = moreOptions();
  const problem = h("div", { role: "alert" });
  const button = h("button.button.primary.large", {}, "Find topics");
  const complain = (error) => fill(problem, notice("error", error.message));
  let chosen;

  function choose(source) {
    chosen = source;
    radios[sources.indexOf(source)].checked = true;
    query.required = Boolean(source.needsQuery);
    const hint = source.needsQuery ? null : "optional: the search that found these pages";
    fill(queryField, field("Query", query, hint));
    fill(sourceFields, source.fields);
    fill(problem);
  }

  async function start() {
    fill(problem);
    const given = [...new FormData(form)].filter(([name, value]) => name !== "source" && value.trim());
    location.hash = jobLink((await chosen.submit(Object.fromEntries(given), signal)).id);
  }

  function onsubmit(event) {
    event.preventDefault();
    whileBusy(button, start, complain);
  }

  const tabs = sources.map((source, at) => h("label", {}, radios[at], icon(source.symbol), source.title));
  const form = h(
    "form.card.job-form",
    { "aria-label": "New job", onsubmit },
    h("div.tabs", { role: "radiogroup", "aria-label": "Source of documents" }, tabs),
    sourceFields,
    queryField,
    options,
    problem,
    button,
  );
  // The browser can point at a wrong value only if it is in sight. The event does not bubble.
  options.addEventListener("invalid", () => (options.open = true), { capture: true });
  choose(sources[0]);
  acceptDrops(
    form,
    (files) => {
      choose(upload);
      if (files.length > 1) return complain(new Error("Drop one file at a time."));
      upload.take(files);
      button.focus();
    },
    signal,
  );
  return form;
}
