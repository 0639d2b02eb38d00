/** The decisions of the grid of images: whether each shows one material. */

import { counted } from "../../common/dom.js";
import { decide } from "./deciding.js";
import { grid, startGrid } from "./grid.js";

const { material } = grid.dataset;

startGrid("images", (state, body) => {
  const present = state === "present";
  const summary = ({ length: spared }) => {
    const done = `Marked ${material} ${state} in ${counted(body.images.length - spared, "image")}`;
    return spared ? `${done}, and left ${spared} ${present ? "absent" : "present"}` : done;
  };
  return () => decide("review/presence", { ...body, material, present }, summary);
});
