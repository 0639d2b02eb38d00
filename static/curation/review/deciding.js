/** Sends a curator's decisions, says what came of each, and takes them back, latest first. */

const outcome = document.getElementById("outcome");
const [message, undoButton] = outcome.children;
const undoable = [];
let queue = Promise.resolve();

/**
 * Posts to the project's API, after the decisions before it. Resolves to the reply's HTTP status.
 * `summary` says what was done: it is a text, or a function of the regions that were spared.
 * Whatever happens, the body gets a "decided" event with the {regions, images} that may have changed.
 */
export function decide(path, body, summary) {
  return enqueue(async () => {
    const { status, reply } = await post(path, body);
    const { id, detail, spared = [] } = reply;
    const done = typeof summary === "function" ? summary(spared) : summary;
    if (id) undoable.push({ id, summary: done });
    report(status, detail ?? (id || spared.length ? `${done}.` : "It was so already."));
    announce(body, reply);
    return status;
  });
}

/** With no id, the latest decision that was made on this page. */
export function undo(id = null) {
  return enqueue(async () => {
    const entry = id ? undoable.find((each) => each.id === id) : undoable.at(-1);
    if (!id && !entry) return report(200, "There is nothing to undo.");
    const { status, reply } = await post(`decisions/${id ?? entry.id}/undo`, {});
    // After a fault it is worth trying again; after a refusal it is not.
    if (entry && status && status < 500) undoable.splice(undoable.indexOf(entry), 1);
    report(status, reply.detail ?? (entry ? `Undone: ${entry.summary.toLowerCase()}.` : "Undone."));
    announce(reply);
  });
}

/** Whether a key is meant for a field or a dialog, and not for the page. */
export function isTyping({ target }) {
  return Boolean(target.closest("dialog, select, textarea, input:not([type=checkbox])"));
}

function enqueue(work) {
  queue = queue.then(work, work);
  return queue;
}

/** Resolves to {status, reply}. If it failed, the reply's `detail` says why. */
export async function post(path, body) {
  const token = document.querySelector("[name=csrfmiddlewaretoken]").value;
  let response;
  try {
    response = await fetch(`${outcome.dataset.api}/${path}`, {
      method: "POST",
      headers: { "Content-Type": "application/json", "X-CSRFToken": token },
      body: JSON.stringify(body),
    });
    const reply = await response.json();
    if (response.status === 401) reply.detail = "You are signed out. Nothing was changed.";
    if (!response.ok) reply.detail ??= `Nothing was changed: ${Object.values(reply).flat()[0]}`;
    return { status: response.status, reply };
  } catch {
    const detail = "The site did not answer, so that may not be saved. Try again.";
    return { status: response?.status ?? 0, reply: { detail } };
  }
}

function report(status, text) {
  outcome.hidden = false;
  outcome.classList.toggle("is-refused", status !== 200);
  undoButton.hidden = undoable.length === 0;
  message.textContent = text;
}

function announce(...sources) {
  const idsOf = (kind) => [...new Set(sources.flatMap((source) => source[kind] ?? []))];
  const detail = { regions: idsOf("regions"), images: idsOf("images") };
  document.body.dispatchEvent(new CustomEvent("decided", { detail }));
}

undoButton.addEventListener("click", () => undo());
addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const isUndo = event.ctrlKey || event.metaKey ? key === "z" && !event.shiftKey : key === "u";
  if (!isUndo || event.repeat || isTyping(event)) return;
  event.preventDefault();
  undo();
});
