/** Which of two pictures? The response is timed from when both appear, and is final. */

import { fill } from "../../common/dom.js";
import { Stepper } from "../stepper.js";
import { Stopwatch } from "../stopwatch.js";

const SIDES = ["left", "right"];
const KEYS = { arrowleft: "left", f: "left", arrowright: "right", j: "right" };

export function preload(page) {
  picturesOf(page, 0);
}

function picturesOf({ items, media }, position) {
  return SIDES.map((side) => {
    const src = `${media}${position}/stimuli/${items[position][side]}.jpg`;
    return Object.assign(new Image(), { src, alt: `The ${side} picture` });
  });
}

export class View extends Stepper {
  #isShown = false;
  #response = new Stopwatch(this.signal);

  constructor(context) {
    super(context, "comparison");
    this.work.choices ??= this.page.items.map(() => null);
    for (const side of SIDES)
      this.#button(side).addEventListener("click", () => this.#choose(side));
    this.find("[data-retry]").addEventListener("click", () => this.loadPictures());
    // Reading the instructions is no part of a response.
    document
      .getElementById("help")
      .addEventListener("close", () => this.#response.lap(), { signal: this.signal });
    this.begin();
  }

  /** Both appear together, so that neither is seen for longer. */
  async loadPictures() {
    const { position } = this.work;
    this.#isShown = false;
    this.find("[data-retry]").hidden = true;
    for (const side of SIDES) this.#button(side).replaceChildren();
    const pictures = picturesOf(this.page, position);
    const haveCome = await Promise.all(pictures.map((picture) => picture.decode())).catch(
      () => null,
    );
    if (position !== this.work.position) return;
    this.find("[data-retry]").hidden = this.#isShown = Boolean(haveCome);
    if (!haveCome) return;
    for (const [index, side] of SIDES.entries())
      this.#button(side).replaceChildren(pictures[index]);
    this.#response.lap();
    this.draw();
    if (!this.isLast) picturesOf(this.page, this.following);
  }

  showItem() {
    fill(this.element, { question: this.item.prompt });
    this.find("[data-back]").hidden = true;
  }

  draw() {
    const choice = this.answerFor(this.work.position);
    for (const side of SIDES) this.#button(side).disabled = !this.#isShown || Boolean(choice);
    // Only a refused page comes back to a trial that has its answer.
    this.find("[data-next]").hidden = !choice;
  }

  answerFor(position) {
    return this.work.choices[position];
  }

  onKey(event) {
    const key = event.key.toLowerCase();
    if (key in KEYS && !event.repeat) this.#choose(KEYS[key]);
    else if (key === "s") this.skip();
    else return false;
    return true;
  }

  #button(side) {
    return this.find(`[data-side=${side}]`);
  }

  #choose(side) {
    if (this.#button(side).disabled) return;
    this.work.choices[this.work.position] = { side, response_seconds: this.#response.lap() };
    this.edited();
    this.next();
  }
}
