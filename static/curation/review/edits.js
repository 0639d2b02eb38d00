/**
 * What a curator is in the middle of drawing, in the image's pixels. Each kind of edit has:
 * `points` that can be dragged, a `hint`, `place(point)`, `draw()`, `isChanged`, and `request()`
 * once it is ready.
 */

import { svg } from "../../common/dom.js";

const EXTREME_POINTS = 4;
const distance = ([ax, ay], [bx, by]) => Math.hypot(ax - bx, ay - by);
const pathThrough = (points) => (points.length ? `M${points.join(" ")}` : "");

class Edit {
  points = [];
  #earlier = [];

  /** Call it before each change that Back should take back. */
  remember() {
    this.#earlier.push(structuredClone({ ...this }));
  }

  back() {
    Object.assign(this, this.#earlier.pop());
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
    const [xs, ys] = [0, 1].map((axis) => this.points.map((point) => point[axis]));
    const [x0, x1, y0, y1] = [xs, ys].flatMap((all) => [Math.min(...all), Math.max(...all)]);
    return [svg("path", { class: "line", d: `M${x0} ${y0}H${x1}V${y1}H${x0}Z` })];
  }

  request() {
    const isReady = this.isChanged && this.points.length === EXTREME_POINTS;
    return isReady ? { extreme_points: this.points } : null;
  }
}

export class OutlineEdit extends Edit {
  strokes = [];
  startsAfresh = false;
  #outline;

  /** `outline()` gives the stored one as SVG path data; `size` is the image's. */
  constructor(outline, size) {
    super();
    [this.#outline, this.size] = [outline, size];
  }

  get isChanged() {
    return this.points.length + this.strokes.length > 0;
  }

  get hint() {
    if (this.points.length >= 3) return "Now add that area to the outline, or cut it away.";
    return "Click round an area, or hold Shift and drag round it.";
  }

  place(point) {
    this.remember();
    this.points.push(point);
  }

  closeStroke({ cuts }) {
    if (this.points.length < 3) return;
    this.remember();
    this.strokes.push({ points: this.points, cuts });
    this.points = [];
  }

  startAfresh() {
    this.remember();
    Object.assign(this, { startsAfresh: true, strokes: [], points: [] });
  }

  draw() {
    const [width, height] = this.size;
    const area = ({ points, cuts }) =>
      svg("path", { d: pathThrough(points), fill: cuts ? "#000" : "#fff", "fill-rule": "evenodd" });
    const mask = svg(
      "mask",
      { id: "edited", maskUnits: "userSpaceOnUse", x: 0, y: 0, width, height },
      svg("path", { d: this.startsAfresh ? "" : this.#outline(), fill: "#fff" }),
      ...this.strokes.map(area),
    );
    return [
      mask,
      svg("rect", { class: "area", width, height, mask: "url(#edited)" }),
      svg("path", { class: "line", d: this.points.length ? `${pathThrough(this.points)}Z` : "" }),
    ];
  }

  /** Not while a stroke is open: nothing says whether it adds or cuts. */
  request() {
    if (this.points.length || !this.strokes.length) return null;
    const strokes = this.strokes.map(({ points, cuts }) => ({ polygon: points.flat(), cuts }));
    return { strokes, start_afresh: this.startsAfresh };
  }
}
