/** Asks for a material, and perhaps one of its fine labels. */

import { choose } from "../../common/dialog.js";

const dialog = document.getElementById("label-picker");
const [search, list] = [dialog.querySelector("input"), dialog.querySelector("select")];
const options = [...list.options];

/** Resolves to `{ material, fine_label }`, or null if it is cancelled. */
export async function pickLabel() {
  search.value = "";
  list.replaceChildren(...options);
  if (!(await choose(dialog))) return null;
  const { material, fineLabel } = list.selectedOptions[0].dataset;
  return { material, fine_label: fineLabel };
}

export const labelName = ({ material, fine_label }) => fine_label || material;

search.addEventListener("input", () => {
  const typed = search.value.trim().toLowerCase();
  const matches = options.filter(({ text }) => text.toLowerCase().includes(typed));
  const ownName = ({ dataset }) => (dataset.fineLabel || dataset.material).toLowerCase();
  list.replaceChildren(...matches);
  const best = matches.find((option) => ownName(option) === typed) ?? matches[0];
  if (best) best.selected = true;
});
search.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  list.selectedIndex = Math.min(Math.max(list.selectedIndex + step, 0), list.length - 1);
});
list.addEventListener("dblclick", () => list.value && dialog.querySelector("button").click());
