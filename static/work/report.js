/** Asks what is wrong with an image. Resolves to the worker's words, or null if they think again. */
export function askForReport() {
  const dialog = document.getElementById("report");
  const form = dialog.querySelector("form");
  form.reset();
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((done) => {
    const closed = () => `${form.elements.kind.value} ${form.elements.detail.value}`.trim();
    dialog.addEventListener("close", () => done(dialog.returnValue === "send" ? closed() : null), {
      once: true,
    });
  });
}
