/** A key presses the control that names it in `data-key`. */

addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey || event.repeat) return;
  const controls = [...document.querySelectorAll("[data-key]")];
  controls.find(({ dataset }) => dataset.key === event.key.toLowerCase())?.click();
});
