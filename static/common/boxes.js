/** Boxes are [x0, y0, x1, y1]. */

export function boxAround(points) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

export function isInBox([x, y], [x0, y0, x1, y1]) {
  return x0 <= x && x <= x1 && y0 <= y && y <= y1;
}

/** Both ways. Points that do not are of no region. */
export function spansAPixel(points) {
  const [x0, y0, x1, y1] = boxAround(points);
  return Math.min(x1 - x0, y1 - y0) >= 1;
}
