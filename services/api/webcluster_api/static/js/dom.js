// Builds elements. Strings only ever become text nodes or attribute values, so nothing is parsed as HTML.

const SVG = "http://www.w3.org/2000/svg";
const isAbsent = (value) => value === null || value === undefined || value === false;

/** `h("a.button", {href, onclick}, "Text")`. Names that start with `--` are CSS variables. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (isAbsent(value)) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replaces the children. Arrays are flattened, and absent or empty values left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** One of the symbols in index.html. */
export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.classList.add("icon");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "use")).setAttribute("href", `#${name}`);
  return svg;
}

/** Sets an element's box, in pixels. */
export function place(element, { x, y, width, height }) {
  Object.assign(element.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
  return element;
}

/** Calls `resized({width, height})` whenever the element is shown at a new size. */
export function watchSize(element, resized, signal) {
  const observer = new ResizeObserver(([{ contentRect }]) => contentRect.width && resized(contentRect));
  observer.observe(element);
  signal.addEventListener("abort", () => observer.disconnect());
}

/** Lets the arrow keys, Home and End move between the elements that match inside a container. */
export function moveByArrows(container, selector) {
  container.addEventListener("keydown", (event) => {
    const items = [...container.querySelectorAll(selector)];
    const at = items.indexOf(event.target);
    if (at < 0 || event.altKey || event.ctrlKey || event.metaKey) return;
    const to = {
      ArrowUp: at - 1,
      ArrowLeft: at - 1,
      ArrowDown: at + 1,
      ArrowRight: at + 1,
      Home: 0,
      End: items.length - 1,
    }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    items[to]?.focus();
  });
}
