/** The points that a worker has placed on one image, with undo. Knows nothing of the screen. */

import { boxAround, isInBox, spansAPixel } from "../../common/boxes.js";
import { keyOf } from "../../common/live-outlines.js";

export const POINTS_PER_INSTANCE = 4;
const UNDO_DEPTH = 100;

export const isComplete = (points) => points.length === POINTS_PER_INSTANCE;

export class Marks {
  /** `state` is the stored draft, edited in place. */
  constructor(state, item) {
    state.instances ??= [];
    // For each instance.
    state.corrections ??= [];
    // Of the outlines that have been on the screen, by their clicks.
    state.seals ??= {};
    state.history ??= [];
    state.isNone ??= false;
    this.state = state;
    this.item = item;
  }

  get instances() {
    return this.state.instances;
  }

  /** The instance that still lacks points, if there is one. */
  get unfinished() {
    return this.instances.find((points) => !isComplete(points));
  }

  get isFull() {
    return !this.unfinished && this.instances.length >= this.item.max_instances;
  }

  /** The index of an instance too thin to be a box, or -1. */
  get flatIndex() {
    return this.instances.findIndex((points) => isComplete(points) && !spansAPixel(points));
  }

  get answer() {
    const finished = this.#finished;
    if (!finished.length) return this.state.isNone ? { instances: [] } : null;
    const instances = finished.map((clicks) => clicks.extreme_points);
    if (!this.item.outline_key) return { instances };
    return {
      instances,
      corrections: finished.map((clicks) => clicks.corrections),
      outlines: finished.map((clicks) => this.state.seals[keyOf(clicks)] ?? null),
    };
  }

  /** What its outline is made from, or null while it lacks points. */
  clicksOf(instance) {
    const points = this.instances[instance];
    if (!points || !isComplete(points)) return null;
    // One that the box has been dragged away from counts again if the box comes back.
    const given = this.state.corrections[instance] ?? [];
    const corrections = given.filter(({ point }) => isInBox(point, boxAround(points)));
    return { extreme_points: points, corrections };
  }

  correct(instance, { point, inside }) {
    this.remember();
    const { corrections } = this.clicksOf(instance);
    this.state.corrections[instance] = [...corrections, { point: this.#inside(point), inside }];
  }

  /** Only the seals of the instances as they stand are kept, since each holds a whole outline. */
  noteSeen(clicks, seal) {
    const seals = { ...this.state.seals, [keyOf(clicks)]: seal };
    this.state.seals = Object.fromEntries(
      this.#finished.map(keyOf).map((key) => [key, seals[key]]),
    );
  }

  /** Returns the index of the instance that got the point. */
  add(point) {
    this.remember();
    this.state.isNone = false;
    if (!this.unfinished) this.instances.push([]);
    const points = this.unfinished;
    points.push(this.#inside(point));
    return this.instances.indexOf(points);
  }

  /** Call `remember()` first, once for a whole drag. */
  move({ instance, index }, point) {
    this.instances[instance][index] = this.#inside(point);
  }

  remove(instance) {
    this.remember();
    this.instances.splice(instance, 1);
    this.state.corrections.splice(instance, 1);
  }

  toggleNone() {
    this.remember();
    Object.assign(this.state, { instances: [], corrections: [], isNone: !this.state.isNone });
  }

  remember() {
    const { instances, corrections, isNone, history } = this.state;
    history.push(structuredClone({ instances, corrections, isNone }));
    if (history.length > UNDO_DEPTH) history.shift();
  }

  undo() {
    Object.assign(this.state, this.state.history.pop());
  }

  get #finished() {
    return [...this.instances.keys()].map((instance) => this.clicksOf(instance)).filter(Boolean);
  }

  // A click just past the frame means the frame, which a sky often touches.
  #inside(point) {
    const size = [this.item.image.width, this.item.image.height];
    return point.map(
      (value, axis) => Math.round(Math.min(Math.max(value, 0), size[axis]) * 100) / 100,
    );
  }
}
