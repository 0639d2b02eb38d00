/** A curator's buttons on the image page: each becomes a decision, or starts an edit. */

import { decide, isTyping, undo } from "./deciding.js";
import { DrawingBoard } from "./drawing-board.js";
import { OutlineEdit, PointsEdit } from "./edits.js";
import { viewer } from "./image.js";
import { labelName, pickLabel } from "./label-picker.js";

const VERDICTS = {
  accept: "Accepted the region",
  reject: "Rejected the region",
  approve_outline: "Approved the outline",
};

const toolbar = document.getElementById("editor");
const historyDialog = document.getElementById("history");
const board = new DrawingBoard(viewer, toolbar);
const image = `images/${toolbar.dataset.image}`;

// After a conflict the edit is of a region that is no longer so.
const isOver = (status) => status === 200 || status === 409;

/** By the data attribute that marks its button. `seen` is from when the button was pressed. */
const ACTIONS = {
  verdict(verdict, { region, seen }) {
    decide("review/verdict", { regions: [region], verdict, seen }, VERDICTS[verdict]);
  },

  async relabel(_, { region, seen }) {
    const label = await pickLabel();
    if (!label) return;
    decide(
      "review/relabel",
      { regions: [region], ...label, seen },
      `Labelled it ${labelName(label)}`,
    );
  },

  present(text, { row, seen }) {
    const [{ material }, present] = [row.dataset, text === "true"];
    const summary = `Marked ${material} ${present ? "present" : "absent"}`;
    decide(`${image}/presence`, { material, present, seen }, summary);
  },

  async history(url) {
    await htmx.ajax("get", url, historyDialog);
    historyDialog.showModal();
  },

  undo: (id) => undo(Number(id)),

  edit(kind, { row, region, seen }) {
    const send = async (path, body, summary) =>
      isOver(await decide(path, { ...body, seen }, summary));
    if (kind === "add") {
      return board.begin(new PointsEdit(), async (request) => {
        const label = await pickLabel();
        return (
          label && send(`${image}/regions`, { ...request, ...label }, `Added ${labelName(label)}`)
        );
      });
    }
    row.querySelector("[data-box]").click();
    if (kind === "move") {
      const save = (request) => send(`regions/${region}/points`, request, "Moved the points");
      return board.begin(new PointsEdit(JSON.parse(row.dataset.points)), save);
    }
    const outline = viewer.overlay.querySelector(`[data-region="${region}"] .outline`);
    const save = (request) => send(`regions/${region}/outline`, request, "Corrected the outline");
    board.begin(new OutlineEdit(outline?.getAttribute("d") ?? "", viewer.size), save);
  },
};

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  const name = button && Object.keys(ACTIONS).find((each) => each in button.dataset);
  if (!name) return;
  const row = button.closest("[data-region], [data-material]");
  const seen = Number(document.querySelector("#labels [name=seen]").value);
  const menu = button.closest("details");
  if (menu) {
    menu.open = false;
    menu.firstElementChild.focus();
  }
  ACTIONS[name](button.dataset[name], { row, region: Number(row?.dataset.region), seen });
});

addEventListener("keydown", (event) => {
  if (event.key.toLowerCase() !== "n" || event.ctrlKey || event.metaKey || isTyping(event)) return;
  document.querySelector("[data-edit=add]").click();
});
