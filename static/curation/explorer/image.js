/** The image page: draws the panel's regions on the viewer, again whenever htmx refreshes them. */

import { svg } from "../../common/dom.js";
import { Viewer } from "../../common/viewer.js";
import { offerLikeAPart } from "./like-a-part.js";
import { mapOverlay } from "./map-overlay.js";

export const viewer = new Viewer(document.querySelector(".viewer"));
const panel = document.getElementById("labels");
const mapCard = document.getElementById("map");
const underRegions = mapCard ? [mapOverlay(mapCard)] : [];
const layer = () => viewer.overlay.firstElementChild;
const frame = (button) => viewer.frame(button.dataset.box.split(",").map(Number));

function drawRegions() {
  const shapes = panel.querySelector("[data-shapes]").content.querySelector("g").cloneNode(true);
  layer().replaceChildren(...underRegions, shapes);
  followViewer();
}

function followViewer() {
  if (viewer.isLoaded) layer().setAttribute("transform", viewer.transform);
}

function singleOut({ target, type }) {
  const id = type.endsWith("out") ? null : target.closest("[data-region]")?.dataset.region;
  for (const shape of layer().querySelectorAll(".region")) {
    shape.classList.toggle("is-singled-out", shape.dataset.region === id);
    shape.classList.toggle("is-dimmed", Boolean(id) && shape.dataset.region !== id);
  }
}

viewer.overlay.append(svg("g"));
viewer.show(JSON.parse(document.getElementById("pyramid").textContent), location.pathname);
viewer.addEventListener("move", followViewer);
drawRegions();
const { href: likeThis } = document.querySelector("[data-like]");
offerLikeAPart(viewer, document.querySelector("[data-like-part]"), likeThis);

// A link from a region's crop opens the image at that region.
const linked = document.getElementById(location.hash.slice(1))?.querySelector("[data-box]");
if (linked) viewer.addEventListener("load", () => frame(linked), { once: true });

panel.addEventListener("htmx:afterSettle", drawRegions);
for (const type of ["pointerover", "pointerout", "focusin", "focusout"])
  panel.addEventListener(type, singleOut);
panel.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-box]");
  if (button) frame(button);
});
for (const toggle of document.querySelectorAll("[data-shows]")) {
  toggle.addEventListener("change", () =>
    viewer.element.classList.toggle(`hides-${toggle.dataset.shows}`, !toggle.checked),
  );
}
addEventListener("keydown", (event) => {
  if (event.target.closest("dialog, [type=range]")) return;
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const relation = { ArrowLeft: "prev", ArrowRight: "next" }[event.key];
  if (relation) document.querySelector(`a[rel=${relation}]`)?.click();
  else viewer.zoomByKey(event.key);
});
