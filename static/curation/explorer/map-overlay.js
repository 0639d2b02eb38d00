/** The material map on the image page, with its opacity slider and its legend. */

import { svg } from "../../common/dom.js";

/** An SVG image in the picture's pixels that follows the controls in `card`. */
export function mapOverlay(card) {
  const { url, width, height } = card.dataset;
  const image = svg("image", {
    class: "map",
    href: url,
    width,
    height,
    preserveAspectRatio: "none",
  });
  const slider = card.querySelector("input");
  const buttons = [...card.querySelectorAll("[data-material]")];

  const fade = () => (image.style.opacity = slider.value);
  slider.addEventListener("input", fade);
  fade();

  for (const button of buttons) {
    button.addEventListener("click", () => {
      const only = button.ariaPressed === "true" ? null : button;
      for (const each of buttons) each.ariaPressed = each === only;
      image.setAttribute("href", only ? `${url}&only=${only.dataset.material}` : url);
    });
  }
  return image;
}
