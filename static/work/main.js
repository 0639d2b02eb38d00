/** Starts the worker's page and follows the stage named in the address. */

import { pause } from "../common/dom.js";
import { Api, Refused } from "./api.js";
import { Drafts } from "./drafts.js";
import { Session } from "./session.js";
import { Shell } from "./shell.js";

const REFRESH_MS = 15_000;
// Settling happens in the background, a moment after a page is saved.
const SETTLING_MS = 1200;

const { token, stageNames } = document.body.dataset;
const api = new Api(token);
const drafts = new Drafts(token.slice(-12));
const shell = new Shell();
// All loaded now, so that switching stage needs no connection.
const modules = Object.fromEntries(
  await Promise.all(stageNames.split(" ").map(async (name) => [name, await import(`./stages/${name}.js`)])),
);
let session = null;
let closing = Promise.resolve();

async function refreshStages() {
  try {
    shell.setStages(await api.stages());
  } catch (error) {
    if (error instanceof Refused && !session) shell.showRefusal(error.message);
  }
}

function chooseStage() {
  const named = shell.stages.find((stage) => `#${stage.name}` === location.hash);
  const begun = shell.stages.find((stage) => drafts.read(stage.name)?.isStarted);
  return named ?? begun ?? shell.stages.find((stage) => stage.waiting) ?? shell.stages[0];
}

async function openStage() {
  const { name, allowed } = chooseStage();
  history.replaceState(null, "", `#${name}`);
  closing = Promise.all([closing, session?.close()]);
  const opened = (session = new Session({ stage: name, module: modules[name], api, drafts, shell }));
  shell.setCurrent(name);
  if (allowed && !drafts.read(`read-${name}`)) {
    drafts.write(`read-${name}`, true);
    shell.showHelp();
  }
  // A page that is being given back must not be handed out again first.
  await closing;
  if (opened === session) await opened.start();
}

function onKey(event) {
  const isUndo = (event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z";
  if (!shell.acceptsKeys || event.altKey || ((event.ctrlKey || event.metaKey) && !isUndo)) return;
  // A held key must not answer a run of questions that nobody has looked at.
  if (event.repeat && !event.key.startsWith("Arrow")) return event.preventDefault();
  const isOnControl = event.target.matches(":is(button, a):focus-visible:not(.pick)");
  if (isOnControl && ["Enter", " "].includes(event.key)) return;
  if (event.key === "?") shell.showHelp();
  else if (session?.view?.onKey(event)) event.preventDefault();
}

addEventListener("hashchange", openStage);
addEventListener("keydown", onKey);
for (const type of ["pointerdown", "keydown", "wheel"]) {
  addEventListener(type, () => session?.noteActivity(), { capture: true, passive: true });
}
// A button pressed with the mouse must not keep the focus and swallow the next Enter.
addEventListener("click", (event) => event.detail && event.target.closest("button:not(.pick)")?.blur());
shell.addEventListener("stale", refreshStages);
shell.addEventListener("saved", () => refreshStages().then(() => setTimeout(refreshStages, SETTLING_MS)));
setInterval(() => document.hidden || refreshStages(), REFRESH_MS);

for (await refreshStages(); !shell.stages.length; await refreshStages()) await pause(SETTLING_MS);
openStage();
