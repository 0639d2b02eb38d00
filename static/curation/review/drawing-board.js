/** Lets one edit at a time be drawn on the viewer, by pointer or keyboard, under its toolbar. */

import { fill, svg } from "../../common/dom.js";
import { Pointer } from "../../common/pointer.js";
import { choose } from "../../common/dialog.js";
import { isTyping } from "./deciding.js";
import { OutlineEdit } from "./outline-edit.js";

const KEYS = {
  ...{ c: "click", b: "brush", e: "eraser", p: "polygon", "[": "smaller", "]": "larger" },
  ...{ a: "add", x: "cut", backspace: "back", escape: "cancel", enter: "save" },
};
const TOOLS = ["click", "brush", "eraser", "polygon"];
const TRACE_STEP_PIXELS = 5;
const LEAST_BRUSH_RADIUS = 0.5;

export class DrawingBoard {
  #edit = null;
  #save = null;
  #opener = null;
  // The points of the brush's stroke that is being drawn.
  #line = null;
  #drawing = svg("g");
  #cursor = svg("g");
  #layer = svg("g", { class: "editing" }, this.#drawing, this.#cursor);

  // What Pointer drags points through.
  marks = {
    instances: [],
    remember: () => this.#edit.remember(),
    move: ({ index }, point) => (this.#edit.points[index] = this.#inImage(point)),
  };

  constructor(viewer, toolbar) {
    Object.assign(this, { viewer, toolbar, pointer: new Pointer(viewer, this) });
    viewer.overlay.append(this.#layer);
    viewer.addEventListener("move", () => this.drawOverlay());
    // Before the viewer's own, so that a pinch never takes back a stroke that is over.
    const forgetLine = ({ isPrimary }) => isPrimary && (this.#line = null);
    viewer.element.addEventListener("pointerdown", forgetLine, true);
    viewer.osd.addHandler("canvas-drag", (event) => this.#dragged(event));
    viewer.addEventListener("secondfinger", () => this.#line && this.#do("back"));
    this.brushSize = toolbar.querySelector("[name=brush]");
    // Or it would keep the keys for itself.
    this.brushSize.addEventListener("pointerup", () => toolbar.focus());
    toolbar.addEventListener("click", ({ target }) =>
      this.#do(target.closest("[data-do]")?.dataset.do),
    );
    // Before the page's own keys, which would turn to another image or undo a saved decision.
    addEventListener("keydown", (event) => this.#onKey(event), { capture: true });
    addEventListener("beforeunload", (event) => this.#edit?.isChanged && event.preventDefault());
  }

  /** `save(request)` resolves to whether the edit is over. */
  begin(edit, save) {
    [this.#edit, this.#save, this.#opener] = [edit, save, document.activeElement];
    edit.addEventListener("news", () => this.redraw());
    this.#show();
    this.toolbar.focus();
  }

  /** Ends any edit, asking first if work would be lost. Resolves to false if it goes on. */
  async leave() {
    if (this.#edit?.isChanged && !(await choose(document.getElementById("unsaved")))) {
      this.toolbar.focus();
      return false;
    }
    if (this.#edit) this.#end();
    return true;
  }

  place(point) {
    // A hand that wobbles has begun a stroke already.
    if (this.#line) return;
    this.#edit?.place(this.#inImage(point), this.#brushRadius);
    this.edited();
  }

  select() {
    this.redraw();
  }

  edited() {
    this.#edit?.settle();
    this.redraw();
  }

  /** After a change to the edit itself. */
  redraw() {
    const edit = this.#edit;
    this.marks.instances = edit ? [edit.points] : [];
    const handles = edit?.points.map((point) => `M${point}h0`).join("");
    const shapes = edit ? [...edit.draw(), svg("path", { class: "handles", d: handles })] : [];
    this.#drawing.replaceChildren(...shapes);
    this.drawOverlay();
    if (edit) this.#drawToolbar(edit);
  }

  /** After the view or the pointer has moved. */
  drawOverlay() {
    const [edit, { position }] = [this.#edit, this.pointer];
    this.#cursor.replaceChildren();
    if (!edit || !this.viewer.isLoaded) return;
    this.#drawing.setAttribute("transform", this.viewer.transform);
    if (!position) return;
    const [x, y] = position;
    this.#cursor.append(
      edit.isPainting
        ? svg("circle", { class: "line", cx: x, cy: y, r: this.#brushRadius * this.viewer.scale })
        : svg("path", { class: "crosshair", d: `M${x} 0V9999M0 ${y}H9999` }),
    );
  }

  /** In the image's pixels. It keeps its size on the screen, so zooming in makes it finer. */
  get #brushRadius() {
    return Math.max(this.brushSize.valueAsNumber / 2 / this.viewer.scale, LEAST_BRUSH_RADIUS);
  }

  #drawToolbar(edit) {
    const find = (selector) => this.toolbar.querySelector(selector);
    if (find("[data-text=hint]").textContent !== edit.hint) fill(this.toolbar, { hint: edit.hint });
    find("[data-do=save]").disabled = !edit.request();
    find("[data-only=outline]").hidden = !(edit instanceof OutlineEdit);
    for (const tool of TOOLS)
      find(`[data-do=${tool}]`).setAttribute("aria-pressed", tool === edit.tool);
    for (const what of ["add", "cut"]) find(`[data-do=${what}]`).hidden = edit.tool !== "polygon";
    this.brushSize.hidden = !edit.isPainting;
  }

  async #do(what) {
    const edit = this.#edit;
    this.#line = null;
    if (TOOLS.includes(what) && edit instanceof OutlineEdit) edit.tool = what;
    else if (what === "smaller") this.brushSize.stepDown(2);
    else if (what === "larger") this.brushSize.stepUp(2);
    else if (what === "add" || what === "cut") edit.closeStroke?.({ cuts: what === "cut" });
    else if (what === "afresh") edit.startAfresh();
    else if (what === "back") edit.back();
    else if (what === "cancel" || (what === "save" && !edit.isChanged)) await this.leave();
    else if (what === "save" && edit.request() && !this.toolbar.inert) {
      this.toolbar.inert = true;
      const isOver = await this.#save(edit.request());
      this.toolbar.inert = false;
      if (isOver && this.#edit === edit) this.#end();
    }
    this.edited();
  }

  #end() {
    this.#edit = null;
    this.#show();
    (document.getElementById(this.#opener.id) ?? this.#opener).focus({ preventScroll: true });
  }

  #show() {
    this.toolbar.hidden = !this.#edit;
    this.viewer.element.classList.toggle("is-editing", Boolean(this.#edit));
    this.redraw();
  }

  #onKey(event) {
    if (!this.#edit || isTyping(event) || event.key === "Tab") return;
    const key = event.key.toLowerCase();
    if (event.target.matches("[data-do]") && (key === "enter" || key === " ")) return;
    event.stopImmediatePropagation();
    if (event.ctrlKey || event.metaKey || event.altKey) return key === "z" && this.#do("back");
    event.preventDefault();
    this.#line = null;
    const { position } = this.pointer;
    if (key === " ") position && this.place(this.viewer.toImage(position));
    // Held down, they would ask again the question that they have just answered.
    else if (event.repeat && (key === "enter" || key === "escape")) return;
    else if (key in KEYS) this.#do(KEYS[key]);
    else if (!this.pointer.nudgeByKey(event)) this.viewer.zoomByKey(event.key, position);
  }

  #dragged(event) {
    const edit = this.#edit;
    if (!(edit instanceof OutlineEdit) || this.viewer.isMultiTouch) return;
    const isTracing = edit.tool === "polygon" && event.shift;
    if (!isTracing && (!edit.isPainting || event.shift)) return;
    event.preventDefaultAction = true;
    const { position, delta } = event;
    const at = ({ x, y }) => this.#inImage(this.viewer.toImage([x, y]));
    // One Back takes the whole trace away.
    if (isTracing && !edit.points.length) edit.remember();
    if (!isTracing) this.#line ??= edit.beginLine(at(position.minus(delta)), this.#brushRadius);
    const points = isTracing ? edit.points : this.#line;
    const [lastX, lastY] = points.length ? this.viewer.toScreen(points.at(-1)) : [Infinity, 0];
    const step = isTracing ? TRACE_STEP_PIXELS : TRACE_STEP_PIXELS / 2;
    if (Math.hypot(position.x - lastX, position.y - lastY) >= step) points.push(at(position));
    this.redraw();
  }

  #inImage(point) {
    const inside = point.map((at, axis) => Math.min(Math.max(at, 0), this.viewer.size[axis]));
    return inside.map((at) => Math.round(at * 100) / 100);
  }
}
