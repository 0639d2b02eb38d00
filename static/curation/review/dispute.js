/** A question's picture, framed on its region if it has one. */

import { svg } from "../../common/dom.js";
import { Viewer } from "../../common/viewer.js";

const { pyramid, box } = JSON.parse(document.getElementById("view").textContent);
const viewer = new Viewer(document.querySelector(".viewer"));
viewer.show(pyramid, document.querySelector("[data-image-url]").dataset.imageUrl, box);

if (box) {
  const frame = svg("path", {
    class: "outline",
    d: `M${box[0]} ${box[1]}H${box[2]}V${box[3]}H${box[0]}Z`,
  });
  const layer = viewer.overlay.appendChild(svg("g", { class: "region frame-only" }, frame));
  viewer.addEventListener("move", () => layer.setAttribute("transform", viewer.transform));
}

addEventListener(
  "keydown",
  (event) => event.ctrlKey || event.metaKey || viewer.zoomByKey(event.key),
);
