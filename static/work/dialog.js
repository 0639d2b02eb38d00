/** Opens a dialog. Resolves to the value of the button that closed it, or "". */
export function choose(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((done) =>
    dialog.addEventListener("close", () => done(dialog.returnValue), { once: true }),
  );
}
