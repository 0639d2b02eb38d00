/** Opens a dialog. Resolves to the value of the button that closed it, or "". */
export function choose(dialog) {
  const asking = new AbortController();
  const on = (type, listener) => dialog.addEventListener(type, listener, { signal: asking.signal });
  dialog.showModal();
  return new Promise((done) => {
    on("submit", (event) => {
      event.preventDefault();
      dialog.close();
      done(event.submitter.value);
    });
    // This event comes late, and may be from the time before.
    on("close", () => dialog.open || done(""));
  }).finally(() => asking.abort());
}
