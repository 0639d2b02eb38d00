/**
 * What a curator is in the middle of drawing, in the image's pixels. Each kind of edit has:
 * `points` that can be dragged, a `hint`, `place(point)`, `draw()`, `isChanged`, and `request()`
 * once it is ready. It emits "news" when it changes by itself.
 */

import { boxAround, isInBox, spansAPixel } from "../../common/boxes.js";
import { svg } from "../../common/dom.js";
import {
  correctionAt,
  drawCorrections,
  drawOutline,
  LiveOutlines,
  MAX_CORRECTIONS,
} from "../../common/live-outlines.js";

const EXTREME_POINTS = 4;
const distance = ([ax, ay], [bx, by]) => Math.hypot(ax - bx, ay - by);

export class Edit extends EventTarget {
  points = [];
  #earlier = [];

  /** Call it before each change that Back should take back. */
  remember() {
    this.#earlier.push(structuredClone({ ...this }));
  }

  back() {
    Object.assign(this, this.#earlier.pop());
  }

  /** After each change that is over, unlike a drag that goes on. */
  settle() {}

  tell() {
    this.dispatchEvent(new Event("news"));
  }
}

export class PointsEdit extends Edit {
  #original;

  constructor(points = []) {
    super();
    this.points = points;
    this.#original = String(points);
  }

  get isChanged() {
    return String(this.points) !== this.#original;
  }

  get hint() {
    const left = EXTREME_POINTS - this.points.length;
    if (left) return `Click its top, bottom, left and right: ${left} to go.`;
    return "Drag a point, or click where the nearest should go.";
  }

  place(point) {
    this.remember();
    if (this.points.length < EXTREME_POINTS) return this.points.push(point);
    const away = this.points.map((each) => distance(each, point));
    this.points[away.indexOf(Math.min(...away))] = point;
  }

  draw() {
    if (this.points.length < 2) return [];
    const [x0, y0, x1, y1] = boxAround(this.points);
    return [svg("path", { class: "line", d: `M${x0} ${y0}H${x1}V${y1}H${x0}Z` })];
  }

  request() {
    const isReady = this.isChanged && this.points.length === EXTREME_POINTS;
    return isReady ? { extreme_points: this.points } : null;
  }
}

/** Four clicks, and then their outline to correct, as a worker has it. */
export class NewRegionEdit extends PointsEdit {
  corrections = [];
  #live;

  /** `preview(clicks)` resolves as a worker's does. With none, no outline is shown. */
  constructor(preview) {
    super();
    this.#live = preview && new LiveOutlines({ ask: preview, onNews: () => this.tell() });
  }

  get hint() {
    if (this.#outline) return "Click what the outline misses, or what it should leave out.";
    return this.#live?.isComing ? "The outline is on its way. You need not wait." : super.hint;
  }

  place(point) {
    const clicks = this.#clicks;
    if (!this.#outline || !isInBox(point, boxAround(this.points))) return super.place(point);
    if (clicks.corrections.length >= MAX_CORRECTIONS) return;
    this.remember();
    this.corrections = [...clicks.corrections, correctionAt(point, this.#outline.path)];
  }

  settle() {
    this.#live?.want(this.#clicks ? [this.#clicks] : []);
  }

  draw() {
    if (!this.#outline) return super.draw();
    const { corrections } = this.#clicks;
    return [drawOutline(this.#outline), ...drawCorrections(corrections), ...super.draw()];
  }

  request() {
    const request = super.request();
    const shown = this.#outline?.isCurrent ? { seal: this.#outline.seal } : {};
    return request && { ...request, ...this.#clicks, ...shown };
  }

  get #clicks() {
    if (this.points.length < EXTREME_POINTS || !spansAPixel(this.points)) return null;
    const box = boxAround(this.points);
    const corrections = this.corrections.filter(({ point }) => isInBox(point, box));
    return { extreme_points: this.points, corrections };
  }

  get #outline() {
    return this.#clicks && this.#live?.of(this.#clicks);
  }
}
