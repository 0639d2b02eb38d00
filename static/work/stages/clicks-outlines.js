/** The outlines of the instances on the screen, in a layer of their own under the points. */

import { boxAround, isInBox, spansAPixel } from "../../common/boxes.js";
import { svg } from "../../common/dom.js";
import { drawCorrections, drawOutline, keyOf, LiveOutlines } from "../../common/live-outlines.js";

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

  /** Whether a click here is about that instance's outline, even if that has yet to come. */
  claims(point, instance) {
    if (!this.isAbout(instance)) return false;
    return isInBox(point, boxAround(this.#view.marks.instances[instance]));
  }

  /** Whether that instance has an outline to correct, or is about to. */
  isAbout(instance) {
    if (this.#view.marks.unfinished || !this.#requestFor(instance)) return false;
    return Boolean(this.of(instance)) || this.isComing;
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
