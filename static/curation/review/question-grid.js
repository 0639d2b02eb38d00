/** A grid of questions. Its options are checkboxes, so that a second tap takes a choice back. */

import { fill } from "../../common/dom.js";
import { QuestionPicture } from "./question-picture.js";

const form = document.getElementById("questions");
const saveButton = form.querySelector("[data-save]");
const cards = [...form.querySelectorAll(".question-card")];
const enlargement = document.getElementById("enlargement");
let current = cards[0];
let picture = null;
let isPosting = false;

const optionsOf = (card) => [...card.querySelectorAll("input")];
const countChosen = () => form.querySelectorAll(":checked").length;
const countColumns = () => cards.filter((card) => card.offsetTop === cards[0].offsetTop).length;

function mark(card) {
  current.classList.remove("is-current");
  current = card;
  current.classList.add("is-current");
}

function move(step) {
  const card = cards[cards.indexOf(current) + step];
  if (card) mark(card);
  current.focus({ preventScroll: true });
  current.scrollIntoView({ block: "nearest" });
  if (enlargement.open) card ? enlarge() : enlargement.close();
}

/** With no option, it clears the current card. */
function choose(option = null) {
  for (const each of optionsOf(current)) each.checked = each === option;
  showCount();
}

function showCount() {
  fill(form, { chosen: countChosen() });
  saveButton.disabled = countChosen() === 0;
}

function enlarge() {
  fill(enlargement, { prompt: current.querySelector("[data-prompt]").textContent });
  if (!enlargement.open) enlargement.showModal();
  picture ??= new QuestionPicture(enlargement.querySelector(".viewer"));
  picture.showQuestion(JSON.parse(current.dataset.view), current.dataset.imageUrl);
}

/** Returns whether the key was the grid's. */
function press({ key, target, repeat }) {
  const rows = countColumns();
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -rows, ArrowDown: rows }[key];
  const option = optionsOf(current).find((it) => it.dataset.optionKey === key.toLowerCase());
  if (step) move(step);
  else if (repeat) return key === " ";
  else if (option) {
    choose(option);
    move(1);
  } else if (key === "Backspace" || key === "Delete") choose();
  else if (key === "Enter" && !target.closest("a, button, dialog")) saveButton.click();
  else if (key === " " && !target.closest("a, button, input")) enlarge();
  else return enlargement.open && picture.zoomByKey(key);
  return true;
}

addEventListener("keydown", (event) => {
  if (!event.altKey && !event.ctrlKey && !event.metaKey && press(event)) event.preventDefault();
});
for (const card of cards) {
  card.addEventListener("focusin", () => mark(card));
  card.addEventListener("click", () => mark(card));
  card.addEventListener("change", ({ target }) => choose(target.checked ? target : null));
  card.querySelector(".enlarge").addEventListener("click", () => {
    mark(card);
    enlarge();
  });
}
enlargement.addEventListener("close", () => enlargement.open || current.focus());
addEventListener("submit", ({ target }) => (isPosting = target.method === "post"));
addEventListener("beforeunload", (event) => !isPosting && countChosen() && event.preventDefault());
// A refused post is filled in again by forms.js, which has run by now.
showCount();
mark(current);
