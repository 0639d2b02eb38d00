/** A curator's buttons on the image page: each becomes a decision, or starts an edit. */

import { choose } from "../../common/dialog.js";
import { decide, isTyping, undo } from "./deciding.js";
import { DrawingBoard } from "./drawing-board.js";
import { NewRegionEdit, PointsEdit } from "./edits.js";
import { viewer } from "../explorer/image.js";
import { labelName, pickLabel } from "./label-picker.js";
import { OutlineEdit } from "./outline-edit.js";
import { previewOutline } from "./previews.js";

const VERDICTS = {
  accept: "Accepted the region",
  reject: "Rejected the region",
  approve_outline: "Approved the outline",
};

const toolbar = document.getElementById("editor");
const historyDialog = document.getElementById("history");
const board = new DrawingBoard(viewer, toolbar);
const image = `images/${toolbar.dataset.image}`;
const panel = document.getElementById("labels");
const showsOutlines = "showsOutlines" in toolbar.dataset;
const preview = (body) => previewOutline(image, body);

const revisionShown = () => Number(panel.querySelector("[name=seen]").value);

/** What the request should say of the outline, or null if the curator goes back to the edit. */
async function outlineChoice(region) {
  if (!document.getElementById(`region-${region}`)?.matches("[data-persons-outline]")) return {};
  const choice = await choose(document.getElementById("replace-outline"));
  return choice ? { replace_outline: choice === "replace" } : null;
}

/** Any outline will do for that, and the first four clicks take longer than it does. */
function encodeAhead() {
  preview({ extreme_points: [[0, 0], [0, 0], viewer.size, viewer.size] });
}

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

  edit(kind, { region, seen }) {
    // A conflict keeps the edit: once told of it, the curator may save over what is now shown.
    let isTold = false;
    const send = async (path, body, summary) => {
      if (isTold) seen = revisionShown();
      const status = await decide(path, { ...body, seen }, summary);
      isTold = status === 409;
      return status === 200;
    };
    if (kind === "add") {
      if (showsOutlines) encodeAhead();
      return board.begin(new NewRegionEdit(showsOutlines ? preview : null), async (request) => {
        const label = await pickLabel();
        return (
          label && send(`${image}/regions`, { ...request, ...label }, `Added ${labelName(label)}`)
        );
      });
    }
    // The panel may have been refreshed while the curator was asked about their last edit.
    const row = document.getElementById(`region-${region}`);
    row.querySelector("[data-box]").click();
    if (kind === "move") {
      const save = async (request) => {
        const choice = await outlineChoice(region);
        return (
          choice && send(`regions/${region}/points`, { ...request, ...choice }, "Moved the points")
        );
      };
      return board.begin(new PointsEdit(JSON.parse(row.dataset.points)), save);
    }
    const stored = () =>
      viewer.overlay.querySelector(`[data-region="${region}"] .outline`)?.getAttribute("d") ?? "";
    const save = (request) => send(`regions/${region}/outline`, request, "Corrected the outline");
    const edit = new OutlineEdit({
      stored,
      size: viewer.size,
      preview: (body) => preview({ ...body, region }),
      tool: showsOutlines ? "click" : "polygon",
    });
    board.begin(edit, save);
    if (showsOutlines) edit.prepare();
  },
};

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("button");
  const name = button && Object.keys(ACTIONS).find((each) => each in button.dataset);
  if (!name) return;
  const row = button.closest("[data-region], [data-material]");
  const seen = revisionShown();
  const menu = button.closest("details");
  if (menu) {
    menu.open = false;
    menu.firstElementChild.focus();
  }
  if (name !== "history" && !(await board.leave())) return;
  ACTIONS[name](button.dataset[name], { row, region: Number(row?.dataset.region), seen });
});

panel.addEventListener("htmx:afterSettle", () => board.redraw());
addEventListener("keydown", (event) => {
  if (event.key.toLowerCase() !== "n" || event.ctrlKey || event.metaKey || isTyping(event)) return;
  document.querySelector("[data-edit=add]").click();
});
