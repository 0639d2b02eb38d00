/** The frame of a stage that shows one item at a time: a panel, back and next. */

import { fill, fromTemplate } from "../common/dom.js";
import { Stopwatch } from "./stopwatch.js";

/**
 * A subclass supplies `loadPictures()`, `showItem()`, `draw()` and `answerFor(position)`, which
 * gives an answer's content or null. It may supply `objection()`, and calls `begin()` once set up.
 */
export class Stepper {
  constructor(context, templateId) {
    Object.assign(this, context);
    this.work.position ??= 0;
    this.work.seconds ??= this.page.items.map(() => 0);
    this.element = this.root.appendChild(fromTemplate(templateId));
    this.stopwatch = new Stopwatch(this.signal);

    this.find("[data-back]").addEventListener("click", () => this.goTo(this.work.position - 1));
    this.find("[data-skip]").addEventListener("click", () => this.skip());
    this.find("[data-report]").addEventListener("click", () => this.#report());
    this.find("[data-next]").addEventListener("click", () => this.next());
  }

  get item() {
    return this.page.items[this.work.position];
  }

  get isLast() {
    return this.work.position === this.page.items.length - 1;
  }

  find(selector) {
    return this.element.querySelector(selector);
  }

  begin() {
    this.goTo(this.work.position);
  }

  goTo(position) {
    const { items } = this.page;
    if (!items[position]) return;
    this.#addTime();
    this.work.position = position;
    this.changed({ byWorker: false });

    fill(this.element, {
      material: this.item.material.name,
      description: this.item.material.description,
      position: `${position + 1} of ${items.length} on this page`,
      next: this.isLast ? "Save" : "Next",
    });
    Object.assign(this.find("progress"), { value: position, max: items.length });
    this.find("[data-progress]").hidden = this.find("[data-back]").hidden = items.length === 1;
    this.find("[data-back]").disabled = position === 0;
    this.loadPictures();
    this.showItem();
    this.draw();
  }

  /** Why the worker cannot go on yet, or null. */
  objection() {
    return null;
  }

  next() {
    const objection = this.objection();
    if (objection) this.toast(objection);
    else this.#advance();
  }

  skip() {
    if (this.answerFor(this.work.position)) this.next();
    else this.#advance();
  }

  edited() {
    this.#addTime();
    this.changed();
    this.draw();
  }

  async #report() {
    if (await this.report(this.work.position)) this.#advance();
  }

  #advance() {
    if (!this.isLast) return this.goTo(this.work.position + 1);
    this.#addTime();
    const answers = this.work.seconds.map((seconds, position) => ({
      position,
      seconds,
      content: this.answerFor(position),
    }));
    this.submit(answers.filter((answer) => answer.content));
  }

  #addTime() {
    this.work.seconds[this.work.position] += this.stopwatch.lap();
  }
}
