/** Lets someone drag a box on the picture, and then searches for more like what is in it. */

import { boxAround } from "../../common/boxes.js";
import { svg } from "../../common/dom.js";

const LEAST_SIDE_ON_SCREEN = 8;

export function offerLikeAPart(viewer, button, address) {
  const frame = svg("path", { class: "picked-part" });
  let start = null;
  const isOn = () => button.getAttribute("aria-pressed") === "true";
  const pointOf = ({ position }) => [position.x, position.y];

  function turn(on) {
    button.setAttribute("aria-pressed", on);
    viewer.element.classList.toggle("is-picking", on);
    frame.removeAttribute("d");
  }

  function search(screenCorners) {
    const [x0, y0, x1, y1] = boxAround(screenCorners);
    const inImage = (at, index) => Math.round(Math.min(Math.max(at, 0), viewer.size[index % 2]));
    const box = boxAround(screenCorners.map((point) => viewer.toImage(point))).map(inImage);
    const isLarge = Math.min(x1 - x0, y1 - y0) >= LEAST_SIDE_ON_SCREEN;
    if (!isLarge || box[0] === box[2] || box[1] === box[3]) return frame.removeAttribute("d");
    turn(false);
    location.assign(`${address}&box=${box}`);
  }

  viewer.overlay.append(frame);
  button.addEventListener("click", () => turn(!isOn()));
  button.addEventListener("keydown", (event) => {
    if (event.key === "Escape") turn(false);
    if (event.key !== "Enter" || !isOn()) return;
    event.preventDefault();
    search([[0, 0], viewer.screenSize]);
  });
  viewer.osd.addHandler("canvas-press", (event) => (start = pointOf(event)));
  viewer.osd.addHandler("canvas-drag", (event) => {
    if (!isOn() || viewer.isMultiTouch) return;
    event.preventDefaultAction = true;
    const [x0, y0, x1, y1] = boxAround([start, pointOf(event)]);
    frame.setAttribute("d", `M${x0} ${y0}H${x1}V${y1}H${x0}Z`);
  });
  viewer.osd.addHandler("canvas-drag-end", (event) => {
    if (isOn() && !viewer.isMultiTouch) search([start, pointOf(event)]);
  });
}
