/** A button in a long list reloads the page; this brings the curator back to where they were. */

const key = `impasto:scroll:${location.pathname}${location.search}`;

const stored = sessionStorage.getItem(key);
sessionStorage.removeItem(key);
// A refusal is shown at the top, and must be seen.
if (stored && !document.querySelector("[role=alert].error")) scrollTo(0, Number(stored));

document
  .getElementById("act")
  .addEventListener("submit", () => sessionStorage.setItem(key, scrollY));
