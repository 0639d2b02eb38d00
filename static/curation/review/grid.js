/** The review grid: moving, selecting and deciding, by keyboard or pointer. */

import { counted, fill } from "../../common/dom.js";
import { decide, isTyping } from "./deciding.js";
import { labelName, pickLabel } from "./label-picker.js";

const ACT_KEYS = { a: "accept", r: "reject", l: "relabel", o: "approve_outline" };
const SUMMARIES = {
  accept: "Accepted",
  reject: "Rejected",
  approve_outline: "Approved the outlines of",
};

const grid = document.getElementById("grid");
const tiles = () => [...grid.querySelectorAll(".grid-tile")];
const tileOf = (id) => grid.querySelector(`[data-id="${id}"]`);
const boxOf = (tile) => tile.querySelector("input");
const selected = () => tiles().filter((tile) => boxOf(tile).checked);

let current = tiles()[0];
let refreshing = Promise.resolve();
// Whether the selection was made as a range, and not tile by tile.
let isSwept = false;

/** The grid is one stop for the Tab key. */
function setCurrent(tile, { focus = true } = {}) {
  current = tile;
  for (const each of tiles()) boxOf(each).tabIndex = each === tile ? 0 : -1;
  if (!focus) return;
  boxOf(tile).focus({ preventScroll: true });
  tile.scrollIntoView({ block: "nearest" });
}

function select(some, isChecked) {
  for (const tile of some) boxOf(tile).checked = isChecked;
  const count = selected().length;
  isSwept = count > 0 && (isSwept || (isChecked && some.length > 0));
  fill(document, { selected: count ? `${count.toLocaleString("en")} selected` : "" });
}

function between(one, other) {
  const all = tiles();
  const [first, last] = [all.indexOf(one), all.indexOf(other)].sort((a, b) => a - b);
  return all.slice(first, last + 1);
}

const selectAll = () => select(tiles().slice(0, Number(grid.dataset.most)), true);

function move(step, { isSelecting = false } = {}) {
  const all = tiles();
  const next = grid.contains(document.activeElement) ? all[all.indexOf(current) + step] : current;
  if (!next) return;
  if (isSelecting) select(between(current, next), true);
  setCurrent(next);
}

async function act(name) {
  const focused = grid.contains(document.activeElement) ? [current] : [];
  const chosen = selected().length ? selected() : focused;
  if (!chosen.length) return fill(document, { selected: "Select some regions first" });
  const opposite = name === "reject" ? "accepted" : "rejected";
  const body = {
    regions: chosen.map(({ dataset }) => Number(dataset.id)),
    seen: Math.min(...chosen.map(({ dataset }) => Number(dataset.seen))),
    // Whoever has filtered for that verdict means to reverse it.
    keep_verdicts: isSwept && grid.dataset.review !== opposite,
  };
  const label = name === "relabel" && (await pickLabel());
  if (label === null) return;

  // On at once, so that a fast hand never waits for the network.
  select(tiles(), false);
  setCurrent(tileOf(body.regions.at(-1)) ?? current);
  move(1);
  const summary = ({ length: spared }) => {
    const what = counted(chosen.length - spared, "region");
    const done = label ? `Labelled ${what} ${labelName(label)}` : `${SUMMARIES[name]} ${what}`;
    return spared ? `${done}, and left ${spared} ${opposite}` : done;
  };
  if (label) decide("review/relabel", { ...body, ...label }, summary);
  else decide("review/verdict", { ...body, verdict: name }, summary);
}

/** Tiles stay where they are, even if they no longer match the filter. */
async function refresh(ids) {
  // A hundred at a time, to keep within servers' limits on an address.
  if (ids.length > 100) return refresh(ids.slice(0, 100)).then(() => refresh(ids.slice(100)));
  const response = await fetch(`${grid.dataset.tiles}?ids=${ids}`, { redirect: "error" });
  if (!response.ok) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const hadFocus = grid.contains(document.activeElement);
  const place = tiles().indexOf(current);
  for (const id of ids) {
    const [old, fresh] = [tileOf(id), page.querySelector(`[data-id="${id}"]`)];
    if (old && fresh) {
      boxOf(fresh).checked = boxOf(old).checked;
      old.replaceWith(fresh);
    } else if (fresh) tileOf(fresh.dataset.takesPlaceOf)?.after(fresh);
    else old?.remove();
  }
  const still = tileOf(current.dataset.id) ?? tiles()[place] ?? tiles().at(-1);
  if (still) setCurrent(still, { focus: hadFocus && !grid.contains(document.activeElement) });
}

function onKey(event) {
  if (isTyping(event) || event.altKey) return;
  const key = event.key.toLowerCase();
  const columns = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
  const step = { arrowleft: -1, arrowright: 1, arrowup: -columns, arrowdown: columns }[key];
  if (event.ctrlKey || event.metaKey) {
    if (key !== "a") return;
    selectAll();
  } else if (step) move(step, { isSelecting: event.shiftKey });
  else if (key === "escape") select(tiles(), false);
  else if (key === "enter" && grid.contains(event.target)) current.querySelector("a").click();
  // A key that is held down must not judge a whole page unseen.
  else if (key in ACT_KEYS && !event.repeat) act(ACT_KEYS[key]);
  else return;
  event.preventDefault();
}

grid.addEventListener("click", (event) => {
  const tile = event.target.closest("label")?.parentElement;
  if (!tile) return;
  if (!event.target.matches("input")) {
    // The click that a label passes on to its box does not carry Shift in every browser.
    event.preventDefault();
    boxOf(tile).checked = !boxOf(tile).checked;
  }
  select(event.shiftKey ? between(current, tile) : [], boxOf(tile).checked);
  setCurrent(tile);
});
grid.addEventListener("htmx:afterSettle", () => setCurrent(current, { focus: false }));
document.querySelector("[data-select-all]").addEventListener("click", selectAll);
for (const button of document.querySelectorAll("[data-act]")) {
  // The focus stays on the region that the button is to act on.
  button.addEventListener("mousedown", (event) => event.preventDefault());
  button.addEventListener("click", () => act(button.dataset.act));
}
document.body.addEventListener("decided", ({ detail: ids }) => {
  const next = () => refresh(ids);
  refreshing = refreshing.then(next, next);
});
addEventListener("keydown", onKey);
setCurrent(current, { focus: false });
