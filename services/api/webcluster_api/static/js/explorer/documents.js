// A document as a row.

import { h, icon } from "../dom.js";
import { documentName, shortAddress, webAddress } from "../format.js";

export const isCopy = (doc) => typeof doc.duplicate_of === "number";

function typicality(score) {
  const percent = `${Math.round(score * 100)}%`;
  return h(
    "span.fit",
    { title: "How typical it is of its cluster" },
    h("span.unseen", {}, "Typicality "),
    percent,
  );
}

/** `group` names its cluster in a tag, `tickBox` stands before it, and `isScored` shows its score. */
export function documentRow(doc, { group, tickBox, isScored } = {}) {
  const url = webAddress(doc.url);
  const link = url && { href: url.href, target: "_blank", rel: "noopener noreferrer", draggable: "false" };
  const name = documentName(doc);
  return h(
    "li.document",
    {},
    h("label.tick", {}, tickBox),
    h(
      "div.document-text",
      { dir: "auto" }, // the title, which comes first, sets the direction of the whole row
      h(url ? "a.title" : "span.title", link ?? {}, name),
      h(
        "div.document-meta",
        {},
        doc.is_new && h("span.badge.added", {}, "New"),
        group && h("bdi.tag.coloured", { "--colour": group.colour }, group.label),
        isCopy(doc) && h("span.tag", { title: "Another document here has the same text" }, "Duplicate"),
        doc.title && doc.url && h("bdi.address", {}, shortAddress(doc.url)),
      ),
      doc.snippet !== name && doc.snippet && h("p.snippet", { dir: "auto" }, doc.snippet),
      doc.reason && h("p.reason", { dir: "ltr" }, icon("warning"), h("span", {}, doc.reason)),
    ),
    isScored && doc.score !== null && typicality(doc.score),
  );
}
