/** Starts the worker's page and follows the stage named in the address. */

import { pause } from "../common/dom.js";
import { Api, Refused } from "./api.js";
import { Consent } from "./consent.js";
import { Drafts } from "./drafts.js";
import { listenForInput } from "./input.js";
import { Session } from "./session.js";
import { hasWork, Shell } from "./shell.js";
import { loadStages } from "./stage-modules.js";
import { Task } from "./task.js";

const REFRESH_MS = 15_000;
// Settling happens in the background, a moment after a page is saved.
const SETTLING_MS = 1200;

const { token } = document.body.dataset;
const api = new Api(token);
const drafts = new Drafts(token.slice(-12));
const shell = new Shell();
const consent = new Consent(api, drafts);
const task = Task.ofThisPage(api);
// All loaded now, so that switching stage needs no connection.
const modules = await loadStages();
let session = null;
let closing = Promise.resolve();

// A missed refresh only leaves the counts stale.
const refreshStages = () =>
  api.stages().then(
    (stages) => shell.setStages(stages),
    () => null,
  );

async function begin() {
  try {
    if (await task?.refresh()) {
      task.showEnd(shell.clearStage());
      return await consent.confirmWithdrawal();
    }
    await consent.require();
    shell.setStages(await api.stages());
  } catch (error) {
    if (error instanceof Refused) return shell.showRefusal(error.message);
    shell.showSaveState("unreachable");
    return pause(SETTLING_MS).then(begin);
  }
  addEventListener("hashchange", openStage);
  await openStage();
}

async function reviewConsent() {
  try {
    await consent.review();
  } catch (error) {
    shell.toast(error instanceof Refused ? error.message : "No connection. Please try again.");
  }
}

function chooseStage() {
  const withDraft = (test) => shell.stages.find((stage) => drafts.ofStage(stage.name).some(test));
  const named = shell.stages.find((stage) => `#${stage.name}` === location.hash);
  const [unsent, begun] = [
    withDraft((draft) => draft.sending && !session),
    withDraft((draft) => draft.isStarted),
  ];
  return unsent ?? named ?? begun ?? shell.stages.find(hasWork) ?? shell.stages[0];
}

async function openStage() {
  if (session?.isSending) {
    history.replaceState(null, "", `#${session.stage}`);
    return shell.toast("This page has not reached the server yet. You can switch once it has.");
  }
  const { name, next, answered } = chooseStage();
  history.replaceState(null, "", `#${name}`);
  closing = Promise.all([closing, session?.close()]);
  const opened = (session = new Session({
    stage: name,
    module: modules[name],
    api,
    drafts,
    shell,
    consent,
    task,
  }));
  shell.setCurrent(name);
  // Each paid task starts with empty storage, so there the server says who is new.
  const isNew = drafts.isFirstTime(name) && !(task && answered);
  if (next !== "closed" && isNew) shell.showHelp();
  // A page that is being given back must not be handed out again first.
  await closing;
  if (opened === session) await opened.start();
}

document.getElementById("open-consent")?.addEventListener("click", reviewConsent);
listenForInput(shell, () => session?.view);
for (const type of ["pointerdown", "keydown", "wheel"]) {
  addEventListener(type, () => session?.noteActivity(), { capture: true, passive: true });
}
shell.addEventListener("bring-back", () => session.bringBackSkipped());
shell.addEventListener("stale", refreshStages);
shell.addEventListener("saved", () =>
  refreshStages().then(() => setTimeout(refreshStages, SETTLING_MS)),
);
setInterval(() => document.hidden || refreshStages(), REFRESH_MS);

begin();
