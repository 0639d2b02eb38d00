/** A grid of images and one material. A click says yes; "no" needs the image to have been seen. */

import { counted, fill, fromTemplate } from "../../common/dom.js";
import { hold } from "../hold.js";
import { Stopwatch } from "../stopwatch.js";
import { Enlargement } from "./presence-enlargement.js";

const SEEN_SHARE = 0.6;
const SEEN_MS = 250;
const LOOK_EVERY_MS = 50;
// A second press meant for the last page must not answer this one with "no" throughout.
const SAVE_FROM_MS = 1200;
// A row of pictures is at least this high, for a picture's width.
const LEAST_ROW_SHAPE = 0.75;

// An example page is no worker's, so its items have no `thumbnail`.
const thumbnailUrl = (page, position) =>
  page.items[position].thumbnail ?? `${page.media}${position}/small.webp`;

export function preload(page) {
  page.items.forEach((_, position) => (new Image().src = thumbnailUrl(page, position)));
}

export class View {
  #cursor = -1;
  #inView = new Set();
  #lookedMs = new Map();

  constructor(context) {
    Object.assign(this, context);
    const { items } = this.page;
    this.work.yes ??= items.map(() => false);
    this.work.seen ??= items.map(() => false);
    this.work.seconds ??= 0;
    this.stopwatch = new Stopwatch(this.signal);

    this.element = this.root.appendChild(fromTemplate("presence"));
    fill(this.element, {
      label: items[0].material.name,
      description: items[0].material.description,
    });
    this.grid = this.element.querySelector(".choices");
    this.choices = items.map((_, position) => this.#addChoice(position));
    this.enlargement = new Enlargement(this);
    this.element.querySelector("[data-next]").addEventListener("click", () => this.#next());
    this.element.querySelector("[data-save-seen]").addEventListener("click", () => this.#save());
    this.#fitRows();
    this.#watchWhatIsSeen();
    hold.start("next", SAVE_FROM_MS);
    hold.addEventListener("change", () => this.#draw(), { signal: this.signal });
    this.dropGone();
  }

  toggle(position) {
    if (!this.#isLoaded(position) || this.isGone(position)) return;
    this.work.yes[position] = !this.work.yes[position];
    this.work.seen[position] = true;
    this.work.seconds += this.stopwatch.lap();
    this.changed();
    hold.release();
    this.#draw();
  }

  isGone(position) {
    return Boolean(this.page.items[position].gone);
  }

  /** Each leaves an empty place, so that the others stay under the pointer. */
  dropGone() {
    for (const [position, choice] of this.choices.entries()) {
      if (!this.isGone(position)) continue;
      this.work.yes[position] = this.work.seen[position] = false;
      choice.classList.add("is-gone");
      choice.querySelector("img").removeAttribute("src");
    }
    this.enlargement.dropGone();
    this.#draw();
  }

  goTo(position) {
    if (!this.choices[position]) return;
    this.focus(position);
    this.choices[position].scrollIntoView({ block: "nearest" });
  }

  focus(position) {
    this.#cursor = position;
    this.choices[position].querySelector(".pick").focus({ preventScroll: true });
  }

  onKey({ key }) {
    if (this.enlargement.isOpen) return this.enlargement.onKey(key);
    const columns = getComputedStyle(this.grid).gridTemplateColumns.split(" ").length;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[key];
    // After a scroll, the arrows start again from what is on screen.
    const cursor = this.#isCursorNear() ? this.#cursor : null;
    const firstInView = this.#inView.size ? Math.min(...this.#inView) : 0;
    const last = this.choices.length - 1;
    if (step) this.goTo(cursor === null ? firstInView : Math.min(cursor + step, last));
    else if (key === " " && cursor !== null) this.toggle(cursor);
    else if (key.toLowerCase() === "e") this.enlargement.open(cursor ?? firstInView);
    else if (key.toLowerCase() === "r" && cursor !== null && !this.isGone(cursor))
      this.report(cursor);
    else if (key === "Enter") this.#next();
    else return false;
    return true;
  }

  #isCursorNear() {
    const choice = this.choices[this.#cursor]?.getBoundingClientRect();
    const grid = this.grid.getBoundingClientRect();
    return Boolean(choice) && choice.bottom > grid.top && choice.top < grid.bottom;
  }

  #addChoice(position) {
    const choice = this.grid.appendChild(fromTemplate("presence-choice"));
    const [pick, image] = [choice.querySelector(".pick"), choice.querySelector("img")];
    for (const type of ["load", "error"]) {
      image.addEventListener(type, () => {
        choice.classList.toggle("has-failed", type === "error");
        this.#draw();
      });
    }
    image.alt = `Image ${position + 1}`;
    if (!this.isGone(position)) image.src = thumbnailUrl(this.page, position);
    pick.addEventListener("focus", () => (this.#cursor = position));
    pick.addEventListener("click", () => {
      if (this.#hasFailed(position) && !this.isGone(position))
        image.src = `${thumbnailUrl(this.page, position)}?${Date.now()}`;
      else this.toggle(position);
    });
    choice.querySelector(".report").addEventListener("click", () => this.report(position));
    choice
      .querySelector(".enlarge")
      .addEventListener("click", () => this.enlargement.open(position));
    return choice;
  }

  #isLoaded(position) {
    const image = this.choices[position].querySelector("img");
    return image.complete && image.naturalWidth > 0;
  }

  #hasFailed(position) {
    return this.choices[position].classList.contains("has-failed");
  }

  /** Whole rows fill the screen, so that none is cut off and has to be shown a second time. */
  #fitRows() {
    const fit = () => {
      const [choice] = this.choices;
      const buttons = choice.offsetHeight - choice.querySelector(".pick").offsetHeight;
      const least = choice.offsetWidth * LEAST_ROW_SHAPE + buttons;
      this.grid.style.setProperty("--rows", Math.floor(this.grid.clientHeight / least) || 1);
    };
    const observer = new ResizeObserver(fit);
    observer.observe(this.grid);
    this.signal.addEventListener("abort", () => observer.disconnect());
    fit();
  }

  #watchWhatIsSeen() {
    const observer = new IntersectionObserver(
      (entries) => {
        for (const entry of entries) {
          const position = this.choices.indexOf(entry.target);
          if (entry.intersectionRatio >= SEEN_SHARE) this.#inView.add(position);
          else this.#inView.delete(position);
        }
      },
      { root: this.grid, threshold: SEEN_SHARE },
    );
    this.choices.forEach((choice) => observer.observe(choice));
    const timer = setInterval(() => this.#look(), LOOK_EVERY_MS);
    this.signal.addEventListener("abort", () => {
      clearInterval(timer);
      observer.disconnect();
    });
  }

  #look() {
    // A dialog covers the grid, though not the image that it enlarges.
    const covered = document.querySelector("dialog[open]");
    const onScreen = covered ? this.enlargement.shown : this.#inView;
    for (const position of document.hidden ? [] : onScreen) {
      if (this.work.seen[position] || this.isGone(position) || !this.#isLoaded(position)) continue;
      this.#lookedMs.set(position, (this.#lookedMs.get(position) ?? 0) + LOOK_EVERY_MS);
      if (this.#lookedMs.get(position) < SEEN_MS) continue;
      this.work.seen[position] = true;
      this.changed({ byWorker: false });
      this.#draw();
    }
  }

  #firstUnseen() {
    return this.work.seen.findIndex(
      (seen, position) => !seen && !this.#hasFailed(position) && !this.isGone(position),
    );
  }

  #next() {
    const unseen = this.#firstUnseen();
    if (unseen >= 0) {
      hold.start("next");
      this.choices[unseen].scrollIntoView({ block: "start", behavior: "smooth" });
    } else if (hold.allows("next")) this.#save();
  }

  #save() {
    const seen = [...this.work.seen.keys()].filter((position) => this.work.seen[position]);
    const seconds = (this.work.seconds + this.stopwatch.lap()) / seen.length;
    this.submit(
      seen.map((position) => ({
        position,
        seconds,
        content: { present: this.work.yes[position] },
      })),
    );
  }

  #draw() {
    const { yes, seen } = this.work;
    for (const [position, choice] of this.choices.entries()) {
      choice.querySelector(".pick").setAttribute("aria-pressed", yes[position]);
    }
    const [yesCount, seenCount] = [yes, seen].map((flags) => flags.filter(Boolean).length);
    const isComplete = this.#firstUnseen() < 0;
    const count = this.page.items.filter((item) => !item.gone).length;
    const lost = isComplete ? count - seenCount : 0;
    fill(this.element, {
      summary:
        `${yesCount} marked yes · ${seenCount} of ${count} seen` +
        (lost ? ` · ${counted(lost, "image")} left unanswered` : ""),
      next: isComplete ? "Save page" : "Show more",
    });
    this.element.querySelector("[data-next]").disabled = isComplete && hold.isOn("next");
    const saveSeen = this.element.querySelector("[data-save-seen]");
    Object.assign(saveSeen, { hidden: isComplete || !seenCount, disabled: hold.isOn("next") });
    this.enlargement?.draw();
    this.reached({ position: 0, left: count - seenCount });
  }
}
