/** A form is posted once however it is clicked, and what was typed in it is not lost. */

const KEY = "impasto:posted";
const DOUBLE_CLICK_MS = 800;

const sameAction = (action) => [...document.forms].filter((form) => actionOf(form) === action);
const actionOf = (form) => form.getAttribute("action");
const fieldsOf = (form) =>
  [...form.elements].filter((field) =>
    field.matches("textarea, select, input:not([type=hidden], [type=file], [type=password])"),
  );

function remember(form) {
  const action = actionOf(form);
  const place = sameAction(action).indexOf(form);
  const fields = fieldsOf(form).map(({ name, value, checked }) => ({ name, value, checked }));
  sessionStorage.setItem(KEY, JSON.stringify({ path: location.pathname, action, place, fields }));
}

/** A refused post comes back to its page, which is drawn afresh under the reason. */
function refill({ path, action, place, fields }) {
  const form = sameAction(action)[place];
  if (!form || path !== location.pathname || !document.querySelector("main > .alert.error")) return;
  for (const field of fieldsOf(form)) {
    const named = fields.filter(({ name }) => name === field.name);
    if (!named.length) continue;
    if (!field.matches("[type=checkbox], [type=radio]")) field.value = named[0].value;
    else field.checked = named.some(({ value, checked }) => checked && value === field.value);
  }
  form.closest("details")?.setAttribute("open", "");
}

const posted = sessionStorage.getItem(KEY);
sessionStorage.removeItem(KEY);
if (posted) refill(JSON.parse(posted));

let last = {};
document.addEventListener("submit", (event) => {
  const { target: form, submitter, timeStamp } = event;
  if (form.getAttribute("method") !== "post") return;
  if (submitter === last.submitter && timeStamp - last.timeStamp < DOUBLE_CLICK_MS)
    return event.preventDefault();
  last = { submitter, timeStamp };
  remember(form);
});
