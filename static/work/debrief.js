/** What follows a page when there is something to tell. For a tutorial: each answer beside ours. */

import { fill, fromTemplate, svg } from "../common/dom.js";
import { hold } from "./hold.js";

const VERDICTS = { true: "✓ Right", false: "✗ Not quite", null: "Not scored" };

export class Debrief {
  /** `done` resolves when the worker goes on. */
  constructor(root, page, { notice, feedback }) {
    const element = root.appendChild(fromTemplate("debrief"));
    fill(element, { notice });
    element.querySelector(".verdicts").append(...feedback.map((verdict) => card(page, verdict)));
    this.button = element.querySelector("[data-continue]");
    this.done = new Promise((done) => this.button.addEventListener("click", done));
  }

  onKey({ key }) {
    if (key === "Enter" && hold.allows("next")) this.button.click();
    return key === "Enter";
  }
}

function card(page, verdict) {
  const { width, height } = page.items[verdict.position].image;
  const element = fromTemplate("verdict");
  const boxes = (list, kind) =>
    list.map(([x0, y0, x1, y1]) =>
      svg("rect", { class: kind, x: x0, y: y0, width: x1 - x0, height: y1 - y0 }),
    );
  element.prepend(
    svg(
      "svg",
      { viewBox: `0 0 ${width} ${height}`, "aria-hidden": true },
      svg("image", { href: `${page.media}${verdict.position}/thumbnail.jpg`, width, height }),
      ...boxes(verdict.right_boxes, "right"),
      ...boxes(verdict.own_boxes, "own"),
    ),
  );
  element.dataset.isRight = verdict.is_right;
  fill(element, { verdict: VERDICTS[verdict.is_right], explanation: verdict.explanation });
  return element;
}
