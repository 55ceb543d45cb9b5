// Form controls, and the page's names for the API's fields.

import { h } from "./dom.js";

const LABELS = {
  name: "Name",
  label: "Name",
  query: "Query",
  k: "Number of clusters",
  max_clusters: "Most clusters",
  min_cluster_size: "Smallest cluster",
  language: "Language of the pages",
  fetch: "Fetch pages",
  features: "Compare by",
  naming: "Name the clusters",
  label_language: "Language of the names",
  "site.url": "Site address",
  "site.limit": "Most pages",
  "search.backend": "Search in",
  "search.size": "Results to cluster",
};

/** A refusal starts with the API's name for the field at fault. People know the field by its label. */
export const inPageWords = (detail) =>
  detail.replace(/^([a-z_.]+): (.)/, (_, name, first) =>
    Object.hasOwn(LABELS, name) ? `${LABELS[name]}: ${first}` : first.toUpperCase(),
  );

/** A control under its label, which by default is that of the API's field of the same name. */
export const field = (control, { label = LABELS[control.name], hint } = {}) =>
  h("label.field", {}, h("span", {}, label, hint && h("span.hint", {}, ` ${hint}`)), control);

export const numberInput = (name, attributes) => h("input", { name, type: "number", min: 1, ...attributes });

export const select = (attributes, choices) =>
  h(
    "select",
    attributes,
    choices.map(([value, label]) => h("option", { value }, label)),
  );

/** Radio buttons, each `{value, label, hint}`. The first is chosen. */
export const radios = (name, legend, choices) =>
  h(
    "fieldset.choices",
    {},
    h("legend", {}, legend),
    choices.map(({ value, label, hint }, at) =>
      h(
        "label.check",
        {},
        h("input", { type: "radio", name, value, checked: at === 0 }),
        h("span", {}, h("bdi", {}, label), hint && h("span.hint", {}, ` ${hint}`)),
      ),
    ),
  );

/** The fields that bound the number and size of clusters, showing a job's values if one is given. */
export const sizeFields = (job = {}) => [
  field(numberInput("k", { max: 1000, placeholder: "Automatic", value: job.k }), { hint: "exactly" }),
  field(numberInput("max_clusters", { max: 1000, placeholder: "Automatic", value: job.max_clusters }), {
    hint: "at the top level",
  }),
  field(numberInput("min_cluster_size", { placeholder: "Automatic", value: job.min_cluster_size }), {
    hint: "in documents",
  }),
];

/** The values of the controls in an element, by name. An empty one leaves the choice to the service. */
export const valuesIn = (element) =>
  Object.fromEntries(
    [...element.querySelectorAll("[name]:enabled")]
      .filter((control) => control.value.trim())
      .map((control) => [control.name, control.type === "number" ? control.valueAsNumber : control.value]),
  );
