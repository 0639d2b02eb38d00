/** The points that a worker has placed on one image, with undo. Knows nothing of the screen. */

export const POINTS_PER_INSTANCE = 4;
const MIN_SIDE_PIXELS = 1;
const UNDO_DEPTH = 100;

export function boxAround(points) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

export const isComplete = (points) => points.length === POINTS_PER_INSTANCE;

export class Marks {
  /** `state` is the stored draft, edited in place. */
  constructor(state, item) {
    state.instances ??= [];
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
    return this.instances.findIndex((points) => {
      const [x0, y0, x1, y1] = boxAround(points);
      return isComplete(points) && Math.min(x1 - x0, y1 - y0) < MIN_SIDE_PIXELS;
    });
  }

  get answer() {
    const instances = this.instances.filter(isComplete);
    return instances.length || this.state.isNone ? { instances } : null;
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
  }

  toggleNone() {
    this.remember();
    Object.assign(this.state, { instances: [], isNone: !this.state.isNone });
  }

  remember() {
    const { instances, isNone, history } = this.state;
    history.push(structuredClone({ instances, isNone }));
    if (history.length > UNDO_DEPTH) history.shift();
  }

  undo() {
    Object.assign(this.state, this.state.history.pop());
  }

  // A click just past the frame means the frame, which a sky often touches.
  #inside(point) {
    const size = [this.item.image.width, this.item.image.height];
    return point.map(
      (value, axis) => Math.round(Math.min(Math.max(value, 0), size[axis]) * 100) / 100,
    );
  }
}
