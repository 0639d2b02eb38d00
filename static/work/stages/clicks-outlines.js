/** The outlines of the instances on the screen, in a layer of their own under the points. */

import { boxAround, isInBox, spansAPixel } from "../../common/boxes.js";
import { svg } from "../../common/dom.js";
import {
  correctionAt,
  drawCorrections,
  drawOutline,
  keyOf,
  LiveOutlines,
} from "../../common/live-outlines.js";

export class Outlines {
  layer = svg("g", { class: "outlines" });

  #view;
  #live;

  /** `view` is the stage's. */
  constructor(view) {
    this.#view = view;
    this.#live = new LiveOutlines({
      ask: view.previewOutline,
      onNews: () => view.signal.aborted || view.draw(),
    });
    view.signal.addEventListener("abort", () => this.#live.want([]));
  }

  get isOffered() {
    return Boolean(this.#view.previewOutline && this.#view.item.outline_key);
  }

  get isComing() {
    return this.#live.isComing;
  }

  of(instance) {
    const request = this.#requestFor(instance);
    return request && this.#live.of(request);
  }

  /** What a click here would do to that instance's outline, or null if it is no correction. */
  correctionAt(point, instance) {
    const [outline, { marks }] = [this.of(instance), this.#view];
    if (!outline || marks.unfinished) return null;
    const isWithin = isInBox(point, boxAround(marks.instances[instance]));
    return isWithin ? correctionAt(point, outline.path) : null;
  }

  /** Draws those that have come, notes that they were seen, and asks for the rest. */
  draw(selected) {
    const { marks, pointer, viewer } = this.#view;
    const all = [...marks.instances.keys()];
    const wanted = [selected, ...all].map((instance) => this.#requestFor(instance)).filter(Boolean);
    this.#live.want(pointer.isMovingPoint ? [] : wanted);
    const shown = viewer.isLoaded ? all.filter((instance) => this.of(instance)) : [];
    this.layer.replaceChildren(...shown.map((instance) => this.#shape(instance, selected)));
    for (const instance of shown) this.#noteSeen(instance);
  }

  #shape(instance, selected) {
    const { corrections } = this.#view.marks.clicksOf(instance);
    const outline = drawOutline(this.of(instance));
    if (instance !== selected) return outline;
    return svg("g", { class: "is-selected" }, outline, ...drawCorrections(corrections));
  }

  #noteSeen(instance) {
    const [{ marks }, { seal, isCurrent }] = [this.#view, this.of(instance)];
    const clicks = marks.clicksOf(instance);
    if (!isCurrent || marks.state.seals[keyOf(clicks)] === seal) return;
    marks.noteSeen(clicks, seal);
    this.#view.changed({ byWorker: false });
  }

  #requestFor(instance) {
    const clicks = this.isOffered && this.#view.marks.clicksOf(instance);
    if (!clicks || !spansAPixel(clicks.extreme_points)) return null;
    return { position: this.#view.work.position, ...clicks };
  }
}
