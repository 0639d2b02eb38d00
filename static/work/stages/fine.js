/** Which of its material's fine labels fits a region? */

import { RegionChoice } from "../region-choice.js";

export { preload } from "../zoom-stepper.js";

// Leaves out the letters that this stage uses for something else.
const OPTION_KEYS = "123456789abcdefgijklmopqrtuvwxy";
const NOT_MATERIAL = "not_material";

export class View extends RegionChoice {
  constructor(context) {
    super(context, "fine");
    this.begin();
  }

  get options() {
    return this.item.options.map((option, index) => ({
      ...option,
      key: option.id === NOT_MATERIAL ? "n" : OPTION_KEYS[index],
    }));
  }
}
