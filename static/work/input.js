import { hold } from "./hold.js";

/** Keys and clicks that work the same in every stage. `currentView()` gives the page in hand. */
export function listenForInput(shell, currentView) {
  addEventListener("keydown", (event) => onKey(event, shell, currentView()));
  // Whatever this Enter did, such as closing a dialog, the next must not save the page behind it.
  addEventListener("keyup", (event) => event.key === "Enter" && hold.start("next"));
  addEventListener("pointerdown", ({ target }) => {
    const held = target.closest("[data-hold]:disabled");
    if (held) hold.allows(held.dataset.hold);
  });
  hold.addEventListener("refused", () =>
    shell.toast("That press came right after the last. Look this over, then press again."),
  );
  // The second half of a double click would land on the next item or page.
  addEventListener(
    "click",
    (event) => event.detail > 1 && event.target.closest("[data-once]") && event.stopPropagation(),
    true,
  );
  // A button pressed with the mouse must not keep the focus and swallow the next Enter.
  addEventListener(
    "click",
    (event) => event.detail && event.target.closest("button:not(.pick)")?.blur(),
  );
}

function onKey(event, shell, view) {
  // A held key must not answer questions, or dialogs, that nobody has looked at.
  if (event.repeat && event.key === "Enter" && !event.target.matches("textarea"))
    return event.preventDefault();
  const isUndo = (event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z";
  if (!shell.acceptsKeys || event.altKey || ((event.ctrlKey || event.metaKey) && !isUndo)) return;
  if (event.repeat && !event.key.startsWith("Arrow")) return event.preventDefault();
  const isOnControl = event.target.matches(":is(button, a):focus-visible:not(.pick)");
  if (isOnControl && ["Enter", " "].includes(event.key)) return;
  if (event.key === "?") shell.showHelp();
  else if (view?.onKey(event)) event.preventDefault();
}
