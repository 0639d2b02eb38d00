/**
 * Mending an outline: by clicks that a model answers, with a brush and an eraser, or by polygons.
 *
 * What is on the screen is the stored outline, or the model's latest reply, with strokes on top.
 */

import { svg } from "../../common/dom.js";
import { drawCorrections, MAX_CORRECTIONS, pauseBeforeRetry } from "../../common/live-outlines.js";
import { Edit } from "./edits.js";

const HINTS = {
  click: "Click what the outline misses, or what it should leave out.",
  brush: "Drag to add. Hold Shift, or use two fingers, to move the picture.",
  eraser: "Drag to take away. Hold Shift, or use two fingers, to move the picture.",
  polygon: "Click round an area, or hold Shift and drag round it.",
};
// A line of one point still needs a length, or its round ends are not drawn.
const pathThrough = (points) => (points.length ? `M${points.join(" ")}h0` : "");

export class OutlineEdit extends Edit {
  strokes = [];
  startsAfresh = false;
  /** The model's latest reply: {segmentation, path}. */
  mended = null;
  /** Clicks that it has yet to answer. */
  waiting = [];

  #stored;
  #preview;
  #tool;
  #trouble = "";
  #isAsking = false;

  /**
   * `stored()` gives the outline as SVG path data, and `size` is the image's.
   * `preview(body)` resolves to {state, segmentation, path, detail}.
   */
  constructor({ stored, size, preview, tool }) {
    super();
    [this.#stored, this.size, this.#preview, this.#tool] = [stored, size, preview, tool];
  }

  get tool() {
    return this.#tool;
  }

  /** An open polygon belongs to its tool, and so does a click that the model has yet to answer. */
  set tool(tool) {
    if (tool !== this.#tool && this.points.length + this.waiting.length) {
      this.remember();
      [this.points, this.waiting] = [[], []];
    }
    [this.#tool, this.#trouble] = [tool, ""];
  }

  get isPainting() {
    return this.tool === "brush" || this.tool === "eraser";
  }

  get isChanged() {
    return (
      Boolean(this.mended) || this.points.length + this.strokes.length + this.waiting.length > 0
    );
  }

  get hint() {
    if (this.waiting.length) return "The model is working on it… Another tool needs no wait.";
    if (this.points.length >= 3) return "Now add that area to the outline, or cut it away.";
    return `${this.#trouble} ${HINTS[this.tool]}`.trim();
  }

  /** `radius` is the brush's. */
  place(point, radius) {
    if (this.isPainting) return this.beginLine(point, radius);
    if (this.waiting.length >= MAX_CORRECTIONS) return;
    this.remember();
    if (this.tool === "click") this.waiting.push({ point, inside: !this.#covers(point) });
    else this.points.push(point);
  }

  /** Returns the line's points, to which more may be added. */
  beginLine(point, radius) {
    this.remember();
    this.strokes.push({ points: [point], cuts: this.tool === "eraser", radius });
    return this.strokes.at(-1).points;
  }

  back() {
    super.back();
    if (this.points.length) this.#tool = "polygon";
    if (this.waiting.length) this.#tool = "click";
  }

  closeStroke({ cuts }) {
    if (this.points.length < 3) return;
    this.remember();
    this.strokes.push({ points: this.points, cuts });
    this.points = [];
  }

  startAfresh() {
    this.remember();
    Object.assign(this, { startsAfresh: true, mended: null, strokes: [], points: [], waiting: [] });
  }

  /** Has the image encoded before the first click, and finds out whether clicks will work. */
  async prepare() {
    const reply = await this.#preview({});
    if (reply.state !== "unavailable" || this.tool !== "click" || this.isChanged) return;
    this.#giveUpClicks(reply);
    this.tell();
  }

  async settle() {
    if (this.#isAsking) return;
    this.#isAsking = true;
    while (this.waiting.length) {
      const [asked] = this.waiting;
      const reply = await this.#preview({ ...this.#onScreen, corrections: [asked] });
      // Back, or starting afresh, has put another state in its place.
      if (this.waiting[0] !== asked) continue;
      if (reply.state === "later") await pauseBeforeRetry();
      else if (reply.state === "ready") {
        const { segmentation, path } = reply;
        Object.assign(this, { mended: { segmentation, path }, strokes: [] });
        this.waiting.shift();
      } else this.#giveUpClicks(reply);
      this.tell();
    }
    this.#isAsking = false;
  }

  draw() {
    const [width, height] = this.size;
    const mask = svg(
      "mask",
      { id: "edited", maskUnits: "userSpaceOnUse", x: 0, y: 0, width, height },
      svg("path", { d: this.#base, fill: "#fff" }),
      ...this.strokes.map(drawStroke),
    );
    return [
      mask,
      svg("rect", { class: "area", width, height, mask: "url(#edited)" }),
      svg("path", { class: "line", d: this.points.length ? `${pathThrough(this.points)}Z` : "" }),
      ...drawCorrections(this.waiting),
    ];
  }

  /** Not while a polygon is open or a click unanswered: nothing says yet what it does. */
  request() {
    return this.isChanged && !this.points.length && !this.waiting.length ? this.#onScreen : null;
  }

  get #base() {
    return this.mended?.path ?? (this.startsAfresh ? "" : this.#stored());
  }

  get #onScreen() {
    return {
      segmentation: this.mended?.segmentation,
      strokes: this.strokes.map(({ points, ...rest }) => ({ polygon: points.flat(), ...rest })),
      start_afresh: this.startsAfresh,
    };
  }

  #covers(point) {
    const context = document.createElement("canvas").getContext("2d");
    context.lineCap = context.lineJoin = "round";
    const last = this.strokes.findLast(({ points, radius }) => {
      const path = new Path2D(pathThrough(points));
      if (!radius) return context.isPointInPath(path, ...point, "evenodd");
      context.lineWidth = 2 * radius;
      const isOnDab = Math.hypot(point[0] - points[0][0], point[1] - points[0][1]) <= radius;
      return isOnDab || context.isPointInStroke(path, ...point);
    });
    return last ? !last.cuts : context.isPointInPath(new Path2D(this.#base), ...point);
  }

  #giveUpClicks({ detail }) {
    [this.waiting, this.#tool, this.#trouble] = [[], "polygon", detail];
  }
}

function drawStroke({ points, cuts, radius }) {
  const [d, colour] = [pathThrough(points), cuts ? "#000" : "#fff"];
  if (!radius) return svg("path", { d, fill: colour, "fill-rule": "evenodd" });
  return svg("path", { d, class: "brushed", stroke: colour, "stroke-width": 2 * radius });
}
