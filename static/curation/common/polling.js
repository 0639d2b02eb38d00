/** A tab that nobody is looking at asks for nothing. htmx's own filters would need `eval`. */

document.addEventListener("htmx:confirm", (event) => document.hidden && event.preventDefault());
