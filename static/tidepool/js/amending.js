// The form under one's own comment that edits or deletes it.

const formOf = (element) => element.closest("[data-amends]");

document.addEventListener(
  "toggle",
  ({ target }) => target.matches(".amend[open]") && target.querySelector("textarea").focus(),
  true,
);

document.addEventListener("reset", ({ target }) => formOf(target) && close(target));

document.addEventListener("htmx:afterRequest", ({ detail: { elt, xhr } }) => {
  if (!formOf(elt) || xhr.status !== 200) return;
  elt.elements.comment_text.defaultValue = elt.elements.comment_text.value;
  close(elt);
});

document.addEventListener("keydown", (event) => {
  const form = formOf(event.target);
  if (!form || event.isComposing || event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  form.requestSubmit([...form.querySelectorAll("[name=action]")].findLast((button) => button.checkVisibility()));
});

function close(form) {
  const details = form.closest("details");
  details.open = false;
  details.querySelector("summary").focus({ preventScroll: true });
}
