/** The page of one question. */

import { QuestionPicture } from "./question-picture.js";

const picture = new QuestionPicture(document.querySelector(".viewer"));
picture.showQuestion(
  JSON.parse(document.getElementById("view").textContent),
  document.querySelector("[data-image-url]").dataset.imageUrl,
);

addEventListener(
  "keydown",
  (event) => event.ctrlKey || event.metaKey || picture.zoomByKey(event.key),
);
