// Editing or deleting one's own comment.

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-amends]");
  if (!opener) return;
  const form = document.getElementById("amend").content.firstElementChild.cloneNode(true);
  form.setAttribute("hx-post", opener.dataset.amends);
  form.elements.comment_text.value = opener.dataset.text;
  opener.closest(".comment").append(form);
  htmx.process(form);
  form.elements.comment_text.focus();
});

document.addEventListener("reset", ({ target }) => target.matches(".amend") && close(target));

document.addEventListener("htmx:afterRequest", ({ detail: { elt, xhr } }) => {
  if (elt.matches(".amend") && xhr.status === 200) close(elt);
});

document.addEventListener("keydown", (event) => {
  const form = event.target.closest(".amend");
  if (!form || event.isComposing || event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  form.requestSubmit([...form.querySelectorAll("[name=action]")].findLast((button) => button.checkVisibility()));
});

function close(form) {
  const comment = form.closest(".comment");
  form.remove();
  comment?.querySelector("[data-amends]")?.focus({ preventScroll: true });
}
