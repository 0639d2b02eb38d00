/** The image page: draws the panel's regions on the viewer, again whenever htmx refreshes them. */

import { Viewer } from "../common/viewer.js";
import { mapOverlay } from "./map-overlay.js";

const viewer = new Viewer(document.querySelector(".viewer"));
const panel = document.getElementById("labels");
const mapCard = document.getElementById("map");
const underRegions = mapCard ? [mapOverlay(mapCard)] : [];
const layer = () => viewer.overlay.firstElementChild;

function drawRegions() {
  viewer.overlay.replaceChildren(
    panel.querySelector("[data-shapes]").content.querySelector("g").cloneNode(true),
  );
  layer().prepend(...underRegions);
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

viewer.show(JSON.parse(document.getElementById("pyramid").textContent), location.pathname);
viewer.addEventListener("move", followViewer);
drawRegions();

panel.addEventListener("htmx:afterSettle", drawRegions);
for (const type of ["pointerover", "pointerout", "focusin", "focusout"])
  panel.addEventListener(type, singleOut);
panel.addEventListener("click", ({ target }) => {
  const box = target.closest("[data-box]")?.dataset.box;
  if (box) viewer.frame(box.split(" ").map(Number));
});
for (const toggle of document.querySelectorAll("[data-shows]")) {
  toggle.addEventListener("change", () =>
    viewer.element.classList.toggle(`hides-${toggle.dataset.shows}`, !toggle.checked),
  );
}
addEventListener("keydown", (event) => {
  if (event.target.type === "range" || event.altKey || event.ctrlKey || event.metaKey) return;
  const relation = { ArrowLeft: "prev", ArrowRight: "next" }[event.key];
  if (relation) document.querySelector(`a[rel=${relation}]`)?.click();
  else viewer.zoomByKey(event.key);
});
