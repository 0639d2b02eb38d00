/** A button in a long list reloads the page; this brings the curator back to where they were. */

const keyOf = ({ pathname, search }) => `impasto:scroll:${pathname}${search}`;
const key = keyOf(location);

const stored = sessionStorage.getItem(key);
sessionStorage.removeItem(key);
// A refusal is shown at the top, and must be seen.
if (stored && !document.querySelector("[role=alert].error")) scrollTo(0, Number(stored));

document
  .getElementById("act")
  .addEventListener("submit", () => sessionStorage.setItem(key, scrollY));
addEventListener("click", ({ target }) => {
  const link = target.closest("a[data-keeps-place]");
  if (link) sessionStorage.setItem(keyOf(link), scrollY);
});
