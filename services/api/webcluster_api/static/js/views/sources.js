// The ways to give documents. Each has its fields, and `submit(options, signal)`, which starts a job.

import * as api from "../api.js";
import { fill, h, icon } from "../dom.js";
import { number } from "../format.js";

export const field = (label, control, hint) =>
  h("label.field", {}, h("span", {}, label, hint && h("span.hint", {}, ` ${hint}`)), control);

export const select = (attributes, choices) =>
  h(
    "select",
    attributes,
    choices.map(([value, label]) => h("option", { value }, label)),
  );

export function pasted() {
  const text = h("textarea", {
    rows: 7,
    required: true,
    spellcheck: "false",
    autocapitalize: "off",
    wrap: "off",
    placeholder: "https://example.org/first-page\nhttps://example.com/second-page",
  });
  return {
    title: "Paste URLs",
    symbol: "list",
    fields: field("URLs", text, "one a line, or cells from a spreadsheet"),
    async submit(options, signal) {
      if (!text.value.trim()) throw new Error("Paste at least one URL.");
      return api.submitList(text.value, options, signal);
    },
  };
}

export function uploaded() {
  const name = h("strong", {}, "Drop a file here, or choose one");
  const detail = h("span.muted", {}, "Text, CSV, TSV, XLSX, JSON, JSON Lines or browser bookmarks");
  const input = h("input.unseen", { type: "file", required: true, onchange: describe });

  function describe() {
    const [file] = input.files;
    fill(name, file?.name ?? "Drop a file here, or choose one");
    fill(detail, file && `${number(Math.ceil(file.size / 1000))} kB`);
  }

  return {
    title: "Upload a file",
    symbol: "upload",
    fields: h("label.dropzone", {}, input, icon("upload"), name, detail),
    take(files) {
      input.files = files;
      describe();
    },
    async submit(options, signal) {
      const [file] = input.files;
      if (!file.size) throw new Error(`${file.name} is empty.`);
      return api.submitList(file, options, signal);
    },
  };
}

export function searched(backends) {
  const backend = select(
    {},
    backends.map(({ name, kind }) => [
      name,
      kind === "stored" ? "Your stored documents" : `${name} (${kind})`,
    ]),
  );
  const size = h("input", { type: "number", min: 1, max: 10_000, value: 100, required: true });
  return {
    title: "Search",
    symbol: "search",
    needsQuery: true,
    fields: h("div.field-row", {}, field("Backend", backend), field("Results to cluster", size)),
    submit: (options, signal) =>
      api.submit({ ...options, search: { backend: backend.value, size: size.valueAsNumber } }, signal),
  };
}
