/** Is a model's box good or bad? */

import { RegionChoice } from "../region-choice.js";

export { preload } from "../zoom-stepper.js";

const OPTIONS = [
  {
    id: "good",
    key: "g",
    name: "Good",
    description: "It holds this material, and fits it fairly well.",
  },
  {
    id: "bad",
    key: "b",
    name: "Bad",
    description: "Another material, or a box that is far too large, too small or off.",
  },
];

export class View extends RegionChoice {
  constructor(context) {
    super(context, "audit");
    this.begin();
  }

  get options() {
    return OPTIONS;
  }
}
