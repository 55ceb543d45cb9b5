// Documents as rows, a page at a time.

import { fill, h, icon } from "../dom.js";
import { webAddress } from "../format.js";
import { pager } from "../pager.js";
import { groupOf } from "./groups.js";

const PAGE_SIZE = 50;

export const documentName = (doc) => doc.title || doc.url || `Document ${doc.index + 1}`;

function fit(score) {
  const percent = `${Math.round(score * 100)}%`;
  return h(
    "span.fit",
    { title: "How typical it is of its cluster", "--share": percent },
    h("span.unseen", {}, "Typicality "),
    percent,
  );
}

export function documentRow(doc, { onPoint, isLabelled } = {}) {
  const group = groupOf(doc);
  const url = webAddress(doc.url);
  const title = url
    ? h(
        "a.title",
        { href: url.href, target: "_blank", rel: "noopener noreferrer", dir: "auto" },
        documentName(doc),
      )
    : h("span.title", { dir: "auto" }, documentName(doc));
  const point = onPoint && (() => onPoint(doc));
  const unpoint = onPoint && (() => onPoint(null));
  return h(
    "li.document",
    {
      "--colour": group?.colour,
      onpointerenter: point,
      onfocusin: point,
      onpointerleave: unpoint,
      onfocusout: unpoint,
    },
    h("div.document-head", {}, title, doc.cluster !== null && doc.score !== null && fit(doc.score)),
    h(
      "div.document-meta",
      {},
      isLabelled && h("bdi.tag.coloured", {}, group.label),
      doc.duplicate_of !== null &&
        h("span.tag", { title: `A copy of document ${doc.duplicate_of + 1}` }, "Duplicate"),
      doc.title && doc.url && h("bdi.address", {}, doc.url.replace(/^https?:\/\//, "")),
    ),
    doc.snippet && h("p.snippet", { dir: "auto" }, doc.snippet),
    doc.reason && h("p.reason", {}, icon("warning"), h("span", {}, doc.reason)),
  );
}

/** Renders one page of `items` into `element`, and the others as the user turns to them. */
export function paged(element, items, size, render, offset = 0) {
  function turn(to) {
    paged(element, items, size, render, to);
    element.focus({ preventScroll: true });
    element.parentElement.scrollIntoView();
  }
  fill(
    element,
    render(items.slice(offset, offset + size)),
    pager({ offset, size, total: items.length }, turn),
  );
}

export function documentList(onPoint) {
  const element = h("div.documents", { tabindex: -1 });

  /** Opens at the page that holds `target`, if there is one, and marks its row. */
  function show(documents, { isLabelled, target } = {}) {
    const at = Math.max(documents.indexOf(target), 0);
    const render = (page) =>
      h(
        "ol",
        {},
        page.map((doc) => documentRow(doc, { onPoint, isLabelled })),
      );
    paged(element, documents, PAGE_SIZE, render, at - (at % PAGE_SIZE));
    if (!target) return;
    const row = element.querySelectorAll(".document")[at % PAGE_SIZE];
    row.classList.add("marked");
    row.tabIndex = -1;
    row.focus({ preventScroll: true });
    row.scrollIntoView({ block: "nearest" });
  }

  return { element, show };
}
