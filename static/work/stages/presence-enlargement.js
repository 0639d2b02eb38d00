/** One image of the presence grid, large and zoomable. */

import { Viewer } from "../../common/viewer.js";

export class Enlargement {
  #position = 0;
  #viewer = null;

  constructor(grid) {
    this.grid = grid;
    this.dialog = grid.element.querySelector("dialog");
    this.markButton = this.dialog.querySelector("[data-mark]");
    this.markButton.addEventListener("click", () => grid.toggle(this.#position));
    for (const button of this.dialog.querySelectorAll("[data-step]")) {
      button.addEventListener("click", () => this.#step(Number(button.dataset.step)));
    }
    this.dialog.querySelector("[data-report]").addEventListener("click", () => this.#report());
    this.dialog.querySelector("[data-close]").addEventListener("click", () => this.dialog.close());
    this.dialog.addEventListener("close", () => grid.focus(this.#position));
    grid.signal.addEventListener("abort", () => this.#viewer?.destroy());
  }

  get isOpen() {
    return this.dialog.open;
  }

  /** The positions that are on screen here: one, or none. */
  get shown() {
    return this.isOpen && this.#viewer.isLoaded ? [this.#position] : [];
  }

  open(position) {
    const { items, media } = this.grid.page;
    if (!items[position] || this.grid.isGone(position)) return;
    this.#position = position;
    // Scrolled now, not on closing, when it would cut short a scroll that the next key began.
    this.grid.goTo(position);
    if (!this.isOpen) this.dialog.showModal();
    this.dialog.focus();
    // Made late: a viewer needs to know its size, and a closed dialog has none.
    this.#viewer ??= new Viewer(this.dialog.querySelector(".viewer"));
    this.#viewer.show(items[position].image, `${media}${position}/`);
    this.draw();
  }

  onKey(key) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (step) this.#step(step);
    else if (key === " ") this.grid.toggle(this.#position);
    else if (key.toLowerCase() === "r") this.#report();
    else if (["e", "E", "Enter"].includes(key)) this.dialog.close();
    else return this.#viewer.zoomByKey(key);
    return true;
  }

  dropGone() {
    if (this.isOpen && this.grid.isGone(this.#position)) this.dialog.close();
  }

  draw() {
    this.markButton.setAttribute("aria-pressed", this.grid.work.yes[this.#position]);
  }

  #step(by) {
    let position = this.#position + by;
    while (this.grid.page.items[position]?.gone) position += by;
    this.open(position);
  }

  // Closed first, so that the image does not fill the screen behind the form.
  #report() {
    this.dialog.close();
    this.grid.report(this.#position);
  }
}
