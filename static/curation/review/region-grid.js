/** The decisions of the grid of regions. */

import { counted } from "../../common/dom.js";
import { decide } from "./deciding.js";
import { grid, startGrid } from "./grid.js";
import { labelName, pickLabel } from "./label-picker.js";

const SUMMARIES = {
  accept: "Accepted",
  reject: "Rejected",
  approve_outline: "Approved the outlines of",
};

startGrid("regions", async (name, body) => {
  const opposite = name === "reject" ? "accepted" : "rejected";
  // Whoever has filtered for that verdict means to reverse it.
  body.keep_verdicts &&= grid.dataset.review !== opposite;
  const label = name === "relabel" && (await pickLabel());
  if (label === null) return null;
  const summary = ({ length: spared }) => {
    const what = counted(body.regions.length - spared, "region");
    const done = label ? `Labelled ${what} ${labelName(label)}` : `${SUMMARIES[name]} ${what}`;
    return spared ? `${done}, and left ${spared} ${opposite}` : done;
  };
  if (label) return () => decide("review/relabel", { ...body, ...label }, summary);
  return () => decide("review/verdict", { ...body, verdict: name }, summary);
});
