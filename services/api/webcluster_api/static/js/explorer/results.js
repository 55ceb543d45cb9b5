// The documents of the chosen cluster or, when none is chosen, the most typical few of each.

import { fill, h, icon } from "../dom.js";
import { actionButton } from "../feedback.js";
import { count, number } from "../format.js";
import { empty } from "../views/states.js";
import { documentList, documentRow, paged } from "./documents.js";
import { wasRead } from "./groups.js";

const PREVIEWED = 2;
const PREVIEWS_A_PAGE = 25;

export function resultPanel(groups, { choose, onFilter, onPoint, retry }) {
  const title = h("h2", { tabindex: -1 });
  const tally = h("span.muted");
  const about = h("div.results-about");
  const input = h("input", {
    type: "search",
    placeholder: "Filter",
    "aria-label": "Filter documents",
    oninput: () => onFilter(input.value),
  });
  const list = documentList(onPoint);
  const element = h(
    "section.card.results",
    { "aria-label": "Documents" },
    h(
      "div.results-head",
      {},
      h("div.results-title", {}, title, tally),
      h("div.filter", {}, icon("search"), input),
      about,
    ),
    list.element,
  );
  const focus = () => title.focus();

  function preview(group) {
    const size = group.documents.length;
    const open = () => {
      choose(group);
      focus();
    };
    const more = h(
      "button.button.quiet",
      { type: "button", onclick: open },
      size > PREVIEWED ? `All ${number(size)}` : "Open",
      h("span.unseen", {}, ` in ${group.label}`),
      icon("arrow"),
    );
    return h(
      "div.preview",
      { "--colour": group.colour },
      h("div.preview-head", {}, h("h3.dotted", {}, h("bdi", {}, group.label)), more),
      h(
        "ol",
        {},
        group.documents.slice(0, PREVIEWED).map((doc) => documentRow(doc, { onPoint })),
      ),
    );
  }

  function show(group, documents, filter, target) {
    if (input.value !== filter) input.value = filter;
    onPoint(null);
    fill(
      title,
      h(group ? "bdi.dotted" : "span", { "--colour": group?.colour }, group?.label ?? "All documents"),
    );
    fill(tally, filter ? `${number(documents.length)} found` : count(documents.length, "document"));
    fill(
      about,
      group?.keywords.map((keyword) => h("bdi.tag", {}, keyword)),
      group && !wasRead(group) && actionButton("", retry, icon("again"), "Retry skipped"),
    );
    if (!documents.length) {
      fill(
        list.element,
        empty("No document matches", "The filter looks at titles, addresses and opening words."),
      );
    } else if (group || filter.trim() || groups.length === 1) {
      list.show(documents, { isLabelled: !group, target });
    } else {
      paged(list.element, groups, PREVIEWS_A_PAGE, (page) => page.map(preview));
    }
  }

  /** Scrolls only if the heading is out of sight, as on a phone or far down a long list. */
  function bringIntoView() {
    const { top, bottom } = title.getBoundingClientRect();
    if (top < 0 || bottom > innerHeight) element.scrollIntoView();
  }

  return { element, show, focus, bringIntoView };
}
