/** Lets one edit at a time be drawn on the viewer, by pointer or keyboard, under its toolbar. */

import { fill, svg } from "../../common/dom.js";
import { Pointer } from "../../common/pointer.js";
import { choose } from "../../common/dialog.js";
import { isTyping } from "./deciding.js";
import { OutlineEdit } from "./edits.js";

const KEYS = { a: "add", x: "cut", backspace: "back", escape: "cancel", enter: "save" };
const TRACE_STEP_PIXELS = 5;

export class DrawingBoard {
  #edit = null;
  #save = null;
  #opener = null;
  #layer = svg("g", { class: "editing" });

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
    viewer.osd.addHandler("canvas-drag", (event) => this.#trace(event));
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
    this.toolbar.querySelector("[data-only=outline]").hidden = !(edit instanceof OutlineEdit);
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
    this.#edit?.place(this.#inImage(point));
    this.drawOverlay();
  }

  select() {
    this.drawOverlay();
  }

  edited() {}

  drawOverlay() {
    const [edit, { position }] = [this.#edit, this.pointer];
    this.marks.instances = edit ? [edit.points] : [];
    if (!edit || !this.viewer.isLoaded) return this.#layer.replaceChildren();
    const handles = edit.points.map((point) => `M${point}h0`).join("");
    const [x, y] = position ?? [];
    this.#layer.replaceChildren(
      svg(
        "g",
        { transform: this.viewer.transform },
        ...edit.draw(),
        svg("path", { class: "handles", d: handles }),
      ),
      svg("path", { class: "crosshair", d: position ? `M${x} 0V9999M0 ${y}H9999` : "" }),
    );
    const hint = this.toolbar.querySelector("[data-text=hint]");
    if (hint.textContent !== edit.hint) fill(this.toolbar, { hint: edit.hint });
    this.toolbar.querySelector("[data-do=save]").disabled = !edit.request();
  }

  async #do(what) {
    const edit = this.#edit;
    if (what === "add" || what === "cut") edit.closeStroke?.({ cuts: what === "cut" });
    else if (what === "afresh") edit.startAfresh();
    else if (what === "back") edit.back();
    else if (what === "cancel" || (what === "save" && !edit.isChanged)) await this.leave();
    else if (what === "save" && edit.request() && !this.toolbar.inert) {
      this.toolbar.inert = true;
      const isOver = await this.#save(edit.request());
      this.toolbar.inert = false;
      if (isOver && this.#edit === edit) this.#end();
    }
    this.drawOverlay();
  }

  #end() {
    this.#edit = null;
    this.#show();
    (document.getElementById(this.#opener.id) ?? this.#opener).focus({ preventScroll: true });
  }

  #show() {
    this.toolbar.hidden = !this.#edit;
    this.viewer.element.classList.toggle("is-editing", Boolean(this.#edit));
    this.drawOverlay();
  }

  #onKey(event) {
    if (!this.#edit || isTyping(event) || event.key === "Tab") return;
    const key = event.key.toLowerCase();
    if (event.target.matches("[data-do]") && (key === "enter" || key === " ")) return;
    event.stopImmediatePropagation();
    if (event.ctrlKey || event.metaKey || event.altKey) return key === "z" && this.#do("back");
    event.preventDefault();
    const { position } = this.pointer;
    if (key === " ") position && this.place(this.viewer.toImage(position));
    // Held down, they would ask again the question that they have just answered.
    else if (event.repeat && (key === "enter" || key === "escape")) return;
    else if (key in KEYS) this.#do(KEYS[key]);
    else if (!this.pointer.nudgeByKey(event)) this.viewer.zoomByKey(event.key, position);
  }

  #trace(event) {
    if (!(this.#edit instanceof OutlineEdit) || !event.shift) return;
    event.preventDefaultAction = true;
    const [{ x, y }, { points }] = [event.position, this.#edit];
    const [lastX, lastY] = points.length ? this.viewer.toScreen(points.at(-1)) : [Infinity, 0];
    if (Math.hypot(x - lastX, y - lastY) < TRACE_STEP_PIXELS) return;
    // One Back takes the whole trace away.
    if (!points.length) this.#edit.remember();
    points.push(this.#inImage(this.viewer.toImage([x, y])));
    this.drawOverlay();
  }

  #inImage(point) {
    const inside = point.map((at, axis) => Math.min(Math.max(at, 0), this.viewer.size[axis]));
    return inside.map((at) => Math.round(at * 100) / 100);
  }
}
