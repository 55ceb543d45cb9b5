// Which part of the map is in view, and the pointer, wheel and keys that change it.

const MARGIN = 26;
const MAX_ZOOM = 200;
const FIT_ZOOM = 14; // the closest that the map goes by itself
const GLIDE_MS = 260;
const DRAG_PIXELS = 5; // a pointer that moves less has clicked
const KEY_PIXELS = 48;
const WHOLE = { x: 0.5, y: 0.5, zoom: 1 };

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const isCalm = matchMedia("(prefers-reduced-motion: reduce)");

/** Places on the map run from 0 to 1. `moved` is called when the view has changed. */
export function camera(moved) {
  let at = WHOLE;
  let size = { width: 0, height: 0 };
  let frame;

  const span = (side) => Math.max(size[side] - 2 * MARGIN, 1) * at.zoom;

  function jump({ x, y, zoom }) {
    cancelAnimationFrame(frame);
    at = { x: clamp(x, 0, 1), y: clamp(y, 0, 1), zoom };
    frame = requestAnimationFrame(moved);
  }

  function glide(to) {
    if (isCalm.matches || !size.width) return jump(to);
    cancelAnimationFrame(frame);
    const [from, start] = [at, performance.now()];
    function step() {
      const time = Math.min((performance.now() - start) / GLIDE_MS, 1);
      const between = (a, b) => a + (b - a) * (1 - (1 - time) ** 3);
      at = {
        x: between(from.x, to.x),
        y: between(from.y, to.y),
        zoom: 1 / between(1 / from.zoom, 1 / to.zoom),
      };
      moved();
      if (time < 1) frame = requestAnimationFrame(step);
    }
    frame = requestAnimationFrame(step);
  }

  return {
    zoom: () => at.zoom,
    left: ({ x }) => size.width / 2 + (x - at.x) * span("width"),
    top: ({ y }) => size.height / 2 + (y - at.y) * span("height"),
    resize: (next) => (size = next),
    pan: (across, down) => jump({ ...at, x: at.x - across / span("width"), y: at.y - down / span("height") }),

    /** Keeps the point that is `left` and `top` pixels into the view where it is. */
    zoomBy(factor, left = size.width / 2, top = size.height / 2) {
      const zoom = clamp(at.zoom * factor, 1, MAX_ZOOM);
      const shift = 1 - at.zoom / zoom;
      const x = at.x + ((left - size.width / 2) / span("width")) * shift;
      const y = at.y + ((top - size.height / 2) / span("height")) * shift;
      jump(zoom === 1 ? WHOLE : { x, y, zoom });
    },

    /** Glides to show a box `{x: [low, high], y: [low, high]}`, or the whole map. */
    fit(box) {
      if (!box) return glide(WHOLE);
      const [[x0, x1], [y0, y1]] = [box.x, box.y];
      const zoom = clamp(0.8 / Math.max(x1 - x0, y1 - y0), 1, FIT_ZOOM);
      glide({ x: (x0 + x1) / 2, y: (y0 + y1) / 2, zoom });
    },
  };
}

/** Drags pan, the wheel and a pinch zoom, and so do keys. `onTap` gets the clicks that ended no drag. */
export function steer(element, view, onTap) {
  const pointers = new Map();
  let travelled = 0;

  const position = (event) => ({ x: event.offsetX, y: event.offsetY });
  const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

  element.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    if (!pointers.size) travelled = 0;
    pointers.set(event.pointerId, position(event));
    element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", (event) => {
    const [last, now] = [pointers.get(event.pointerId), position(event)];
    if (!last) return;
    pointers.set(event.pointerId, now);
    travelled += distance(last, now);
    const other = [...pointers.values()].find((pointer) => pointer !== now);
    if (other) view.zoomBy((distance(now, other) || 1) / (distance(last, other) || 1), other.x, other.y);
    else if (travelled > DRAG_PIXELS) view.pan(now.x - last.x, now.y - last.y);
  });
  element.addEventListener("lostpointercapture", (event) => pointers.delete(event.pointerId));
  element.addEventListener("click", (event) => travelled > DRAG_PIXELS || onTap(event));
  element.addEventListener("wheel", (event) => {
    event.preventDefault();
    view.zoomBy(2 ** (-event.deltaY / 250), event.offsetX, event.offsetY);
  });
  element.addEventListener("keydown", (event) => {
    const action = {
      "+": () => view.zoomBy(2),
      "=": () => view.zoomBy(2),
      "-": () => view.zoomBy(0.5),
      ArrowLeft: () => view.pan(KEY_PIXELS, 0),
      ArrowRight: () => view.pan(-KEY_PIXELS, 0),
      ArrowUp: () => view.pan(0, KEY_PIXELS),
      ArrowDown: () => view.pan(0, -KEY_PIXELS),
    }[event.key];
    if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  });
}
