/** Turns mouse, pen and touch on the viewer into clicks, drags of a point, and a crosshair. */

const GRAB_RADIUS = { mouse: 10, pen: 12, touch: 22 };
const DRAG_STARTS_AT = 4;
const DOUBLE_CLICK_MS = 400;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const NUDGE_PIXELS = { plain: 12, shift: 1 };

export class Pointer {
  /** Where the crosshair is, as a screen point, or null. */
  position = null;

  #press = null;
  #lastClick = null;

  /** `stage` offers `marks`, `place(point)`, `select(instance)`, `edited()` and `drawOverlay()`. */
  constructor(viewer, stage) {
    this.viewer = viewer;
    this.stage = stage;
    viewer.osd.addHandler("canvas-press", (event) => this.#pressed(event));
    viewer.osd.addHandler("canvas-drag", (event) => this.#dragged(event));
    viewer.osd.addHandler("canvas-click", () => this.#clicked());
    const dropPoint = () => this.#dropPoint();
    viewer.osd.addHandler("canvas-drag-end", dropPoint);
    viewer.addEventListener("secondfinger", dropPoint);
    viewer.surface.addEventListener("pointermove", (event) => this.#hover(event));
    viewer.surface.addEventListener("pointerleave", () => this.moveTo(null));
  }

  get isMovingPoint() {
    return Boolean(this.#press?.isMovingPoint);
  }

  moveTo(position) {
    this.position = position;
    this.viewer.element.classList.toggle(
      "is-over-point",
      Boolean(position && this.#pointNear(position, "mouse")),
    );
    this.stage.drawOverlay();
  }

  /** Moves the crosshair if the key is an arrow, and returns whether it was. */
  nudgeByKey({ key, shiftKey }) {
    const step = shiftKey ? NUDGE_PIXELS.shift : NUDGE_PIXELS.plain;
    if (key in ARROWS) this.#nudge(...ARROWS[key].map((unit) => unit * step));
    return key in ARROWS;
  }

  // At the viewer's edge, the image moves instead.
  #nudge(dx, dy) {
    const [width, height] = this.viewer.screenSize;
    const [x, y] = this.position ?? [width / 2, height / 2];
    const inside = [
      Math.min(Math.max(x + dx, 1), width - 1),
      Math.min(Math.max(y + dy, 1), height - 1),
    ];
    if (inside[0] !== x + dx || inside[1] !== y + dy) this.viewer.pan(dx * 4, dy * 4);
    this.moveTo(inside);
  }

  #screenPoint(event) {
    const { left, top } = this.viewer.surface.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  #hover(event) {
    if (event.pointerType !== "touch") this.moveTo(this.#screenPoint(event));
  }

  #pressed({ originalEvent, pointerType }) {
    const at = this.#screenPoint(originalEvent);
    // Converted now: the click is where the button went down, whatever the view does next.
    const [point, grabbed] = [this.viewer.toImage(at), this.#pointNear(at, pointerType)];
    this.#press = { at, point, grabbed, pointerType, time: originalEvent.timeStamp };
  }

  #dragged(event) {
    const press = this.#press;
    if (!press || this.viewer.isMultiTouch) return;
    const at = this.#screenPoint(event.originalEvent);
    const slop = press.pointerType === "touch" ? 2 * DRAG_STARTS_AT : DRAG_STARTS_AT;
    press.hasMoved ||= distance(at, press.at) > slop;
    event.preventDefaultAction = !press.hasMoved || Boolean(press.grabbed);
    if (!press.hasMoved || !press.grabbed) return;
    if (!press.isMovingPoint) this.stage.marks.remember();
    press.isMovingPoint = true;
    this.stage.marks.move(press.grabbed, this.viewer.toImage(at));
    this.stage.select(press.grabbed.instance);
  }

  #dropPoint() {
    if (!this.isMovingPoint) return;
    this.#press.isMovingPoint = false;
    this.stage.edited();
  }

  // Even on top of another point: a corner can be both the top and the left.
  #clicked() {
    const [press, last] = [this.#press, this.#lastClick];
    if (!press || press.hasMoved || this.viewer.isMultiTouch) return;
    this.#lastClick = press;
    const isDouble =
      last &&
      press.time - last.time < DOUBLE_CLICK_MS &&
      distance(press.at, last.at) <= DRAG_STARTS_AT;
    if (!isDouble) this.stage.place(press.point);
  }

  #pointNear(at, pointerType) {
    let nearest = null;
    let reach = GRAB_RADIUS[pointerType] ?? GRAB_RADIUS.mouse;
    for (const [instance, points] of this.stage.marks.instances.entries()) {
      for (const [index, point] of points.entries()) {
        const away = distance(at, this.viewer.toScreen(point));
        if (away <= reach) [nearest, reach] = [{ instance, index }, away];
      }
    }
    return nearest;
  }
}

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
