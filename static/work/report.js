import { choose } from "../common/dialog.js";

/** Asks what is wrong with an image. Resolves to the worker's words, or null if they think again. */
export async function askForReport() {
  const dialog = document.getElementById("report");
  const form = dialog.querySelector("form");
  form.reset();
  if ((await choose(dialog)) !== "send") return null;
  return `${form.elements.kind.value} ${form.elements.detail.value}`.trim();
}
