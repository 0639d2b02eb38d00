/** One item's marks, each a list of strokes, and how they are painted. */

const COLOURS = { finished: "#ff4fd8", open: "#4de8ff" };

export class Marks {
  /** `state` is kept in the draft. */
  constructor(state) {
    this.state = Object.assign(state, { finished: [], open: [], isNone: false, ...state });
  }

  /** An eraser alone paints nothing. */
  get hasOpenMark() {
    return this.state.open.some((stroke) => !stroke.erases);
  }

  get all() {
    const { finished, open } = this.state;
    return this.hasOpenMark ? [...finished, open] : finished;
  }

  get answer() {
    return this.all.length || this.state.isNone ? { marks: this.all } : null;
  }

  addStroke(stroke) {
    this.state.isNone = false;
    this.state.open.push(stroke);
  }

  finish() {
    Object.assign(this.state, { finished: this.all, open: [] });
  }

  /** The last stroke or, just after a mark was finished, its finishing. */
  undo() {
    if (this.state.open.length) this.state.open.pop();
    else this.state.open = this.state.finished.pop() ?? [];
  }

  /** Paints them within `box`, on a canvas that lies over the viewer. */
  paint(canvas, viewer, box) {
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    // Setting its size also clears it.
    Object.assign(canvas, { width, height });
    if (!viewer.isLoaded || !width || !height) return;
    const context = canvas.getContext("2d");
    const [left, top] = viewer.toScreen([0, 0]);
    const scale = viewer.toScreen([1, 0])[0] - left;
    // Each mark on a layer of its own, so that its eraser leaves the others alone.
    const layer = new OffscreenCanvas(width, height).getContext("2d");
    for (const mark of this.all) {
      layer.reset();
      layer.setTransform(scale, 0, 0, scale, left, top);
      layer.rect(box[0], box[1], box[2] - box[0], box[3] - box[1]);
      layer.clip();
      layer.strokeStyle = layer.fillStyle =
        mark === this.state.open ? COLOURS.open : COLOURS.finished;
      for (const stroke of mark) paintStroke(layer, stroke);
      context.drawImage(layer.canvas, 0, 0);
    }
  }
}

function paintStroke(context, { points, radius, erases }) {
  context.globalCompositeOperation = erases ? "destination-out" : "source-over";
  Object.assign(context, { lineWidth: 2 * radius, lineCap: "round", lineJoin: "round" });
  context.beginPath();
  context.arc(...points[0], radius, 0, 2 * Math.PI);
  context.fill();
  context.beginPath();
  for (const point of points) context.lineTo(...point);
  context.stroke();
}
