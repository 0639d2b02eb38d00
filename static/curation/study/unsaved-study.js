/** Asks before the settings page is left with changes that are not saved. */

const form = document.getElementById("study");
const contents = () => String(new URLSearchParams(new FormData(form)));

// A form that the server has sent back holds changes already.
const saved = form.matches("[data-unsaved]") ? null : contents();
let isPosting = false;

form.addEventListener("submit", () => (isPosting = true));
addEventListener("pageshow", () => (isPosting = false));
addEventListener("beforeunload", (event) => {
  if (!isPosting && contents() !== saved) event.preventDefault();
});
