/** Adds and removes rows of the taxonomy on the settings page. */

let rowsAdded = 0;

/** A blank row from a template, under a key that no other row has. */
function blankRow(templateId, parentKey = "") {
  const row = document.getElementById(templateId).content.firstElementChild.cloneNode(true);
  const key = `new${(rowsAdded += 1)}`;
  for (const input of row.querySelectorAll("input")) {
    input.name = input.name.replace("KEY", key).replace("PARENT", parentKey);
    if (input.value === "KEY") input.value = key;
  }
  return row;
}

function addBefore(button, row) {
  button.parentElement.before(row);
  row.querySelector("input[required]").focus();
}

document.getElementById("taxonomy").addEventListener("click", ({ target }) => {
  if (target.matches("[data-remove]")) {
    target.closest("[data-row]").remove();
  } else if (target.matches("[data-add-material]")) {
    addBefore(target, blankRow("blank-material"));
  } else if (target.matches("[data-add-fine-label]")) {
    const parentKey = target.closest(".material").querySelector("[name=material]").value;
    addBefore(target, blankRow("blank-fine-label", parentKey));
  }
});
