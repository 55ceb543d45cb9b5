// The treemap and the map: one above the other where there is room, and otherwise one at a time.

import { fill, h, icon } from "../dom.js";
import { iconButton } from "../feedback.js";
import { documentMap } from "./map.js";
import { levelOf } from "./tree.js";
import { treemap } from "./treemap.js";

export function picturePanel(actions, signal) {
  const pictures = { Treemap: treemap(actions, signal), Map: documentMap(actions, signal) };
  const tabs = Object.keys(pictures).map((name) =>
    h("button.button", { type: "button", onclick: () => front(name) }, name),
  );
  const level = h("div.level");
  const widen = iconButton("widen", "Widen the pictures", () => {
    widen.ariaPressed = String(widen.ariaPressed !== "true");
  });
  widen.classList.add("widen");
  widen.ariaPressed = "false";
  const element = h(
    "section.card.pictures",
    { "aria-label": "Pictures" },
    h(
      "div.panel-head",
      {},
      level,
      h("div.segments", { role: "group", "aria-label": "Picture" }, tabs),
      widen,
    ),
    h("div.picture-stack", {}, pictures.Treemap.element, pictures.Map.element),
  );

  function front(chosen) {
    Object.keys(pictures).forEach((name, at) => {
      tabs[at].ariaPressed = String(name === chosen);
      pictures[name].element.classList.toggle("behind", name !== chosen);
    });
  }

  function render(view) {
    const { label, parent } = levelOf(view.chosen);
    const hadFocus = level.contains(document.activeElement);
    const onclick = () => actions.choose(parent, { staysInPane: true });
    const up = parent && { type: "button", title: `Up to ${parent.label}`, onclick };
    fill(
      level,
      up
        ? h("button.button.quiet", up, icon("back"), h("span.unseen", {}, "Up from "), h("bdi", {}, label))
        : h("h2", { tabindex: -1 }, "Overview"),
    );
    if (hadFocus) level.firstChild.focus();
    for (const picture of Object.values(pictures)) picture.render(view);
  }

  front("Treemap");
  return { element, render, point: pictures.Map.point, narrow: () => (widen.ariaPressed = "false") };
}
