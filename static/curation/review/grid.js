/** A review grid: moving, selecting and acting, by keyboard or pointer. */

import { fill } from "../../common/dom.js";
import { isTyping } from "./deciding.js";

export const grid = document.getElementById("grid");
const tiles = () => [...grid.querySelectorAll(".grid-tile")];
const tileOf = (id) => grid.querySelector(`[data-id="${id}"]`);
const boxOf = (tile) => tile.querySelector("input");
const selected = () => tiles().filter((tile) => boxOf(tile).checked);

const buttons = [...document.querySelectorAll("[data-act]")];

// Set by `startGrid`.
let subject, prepare;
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
  if (!chosen.length) return fill(document, { selected: `Select some ${subject} first` });
  const ids = chosen.map(({ dataset }) => Number(dataset.id));
  const seen = Math.min(...chosen.map(({ dataset }) => Number(dataset.seen)));
  const send = await prepare(name, { [subject]: ids, seen, keep_verdicts: isSwept });
  if (!send) return;

  // On at once, so that a fast hand never waits for the network.
  select(tiles(), false);
  setCurrent(tileOf(ids.at(-1)) ?? current);
  move(1);
  send();
}

/** Tiles stay where they are, even if they no longer match the filter. */
async function refresh(ids) {
  // A hundred at a time, to keep within servers' limits on an address.
  if (ids.length > 100) return refresh(ids.slice(0, 100)).then(() => refresh(ids.slice(100)));
  const response = await fetch(`${grid.dataset.tiles}ids=${ids}`, { redirect: "error" });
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
  const button = buttons.find(({ dataset }) => dataset.key === key);
  const step = { arrowleft: -1, arrowright: 1, arrowup: -columns, arrowdown: columns }[key];
  if (event.ctrlKey || event.metaKey) {
    if (key !== "a") return;
    selectAll();
  } else if (step) move(step, { isSelecting: event.shiftKey });
  else if (key === "escape") select(tiles(), false);
  else if (key === "enter" && grid.contains(event.target)) current.querySelector("a").click();
  // A key that is held down must not judge a whole page unseen.
  else if (button && !event.repeat) act(button.dataset.act);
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
for (const button of buttons) {
  // The focus stays on the tile that the button is to act on.
  button.addEventListener("mousedown", (event) => event.preventDefault());
  button.addEventListener("click", () => act(button.dataset.act));
}

/**
 * `of` is "regions" or "images". `prepareAct(name, body)` resolves to a function that sends the
 * decision, or to null if the curator thinks better of it.
 */
export function startGrid(of, prepareAct) {
  [subject, prepare] = [of, prepareAct];
  document.body.addEventListener("decided", ({ detail }) => {
    const next = () => refresh(detail[subject]);
    refreshing = refreshing.then(next, next);
  });
  addEventListener("keydown", onKey);
  setCurrent(current, { focus: false });
}
