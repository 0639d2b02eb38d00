/** A question's picture, framed on its region if it has one. */

import { svg } from "../../common/dom.js";
import { Viewer } from "../../common/viewer.js";

export class QuestionPicture extends Viewer {
  #frame = svg("path", { class: "outline" });

  constructor(element) {
    super(element);
    const layer = this.overlay.appendChild(svg("g", { class: "region frame-only" }, this.#frame));
    this.addEventListener("move", () => layer.setAttribute("transform", this.transform));
  }

  showQuestion({ pyramid, box }, imageUrl) {
    this.#frame.setAttribute("d", box ? `M${box[0]} ${box[1]}H${box[2]}V${box[3]}H${box[0]}Z` : "");
    this.show(pyramid, imageUrl, box);
  }
}
