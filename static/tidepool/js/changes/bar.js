// The bar with Accept and Send back, on a plan's page and on the page of its changes.

import { onChangeElsewhere, recall, remember } from "../storage.js";
import { countDrafts, draftId, keepDraft, written } from "./drafts.js";
import { page } from "./files.js";
import { forget, look, seenDigest } from "./seen.js";

const NOTE = `draft:${page?.dataset.name}:note`; // the plan's page keeps it under the same name
const bar = () => document.querySelector("#decision[data-digest]");

show();
document.addEventListener("tidepool:updated", show);
addEventListener("pageshow", show);
onChangeElsewhere((key) => draftId(key) && countDrafts());

document.addEventListener("click", ({ target }) => {
  if (!target.closest("[data-looks]")) return;
  document.dispatchEvent(new CustomEvent("tidepool:look", { detail: look() }));
  show();
});

document.addEventListener("input", ({ target }) => {
  if (page && target.id === "note") remember(NOTE, target.value && { text: target.value });
});

// A comment that is being saved would otherwise be sent twice, or too late.
document.addEventListener(
  "submit",
  (event) => {
    const saving = event.target === bar() && page?.querySelector(".composer.htmx-request");
    if (!saving) return;
    event.preventDefault();
    event.stopPropagation();
    const submit = () => event.submitter.isConnected && bar().requestSubmit(event.submitter);
    saving.addEventListener("htmx:afterRequest", () => setTimeout(submit), { once: true });
  },
  true,
);

document.addEventListener("htmx:configRequest", ({ detail: { elt, formData } }) => {
  if (elt === bar()) for (const [, draft] of written()) formData.append("line_comment", JSON.stringify(draft));
});

document.addEventListener("htmx:beforeRequest", ({ detail: { elt, xhr } }) => {
  if (elt !== bar()) return;
  const sent = written();
  xhr.addEventListener("readystatechange", () => {
    if (xhr.readyState !== XMLHttpRequest.DONE || xhr.status !== 200) return;
    const now = new Map(written());
    for (const [id, draft] of sent) if (now.get(id)?.text === draft.text) keepDraft(id, null);
    if (page) remember(NOTE, null);
    forget();
  });
});

function show() {
  const form = bar();
  if (!form) return;
  const seen = seenDigest(form.dataset.digest);
  const isStale = seen !== form.dataset.digest;
  form.elements.digest.value = seen;
  document.getElementById("moved-on").hidden = !isStale;
  const accept = form.querySelector("[value=accept]");
  accept?.classList.toggle("primary", Boolean(page) && !isStale);
  if (accept) accept.nextElementSibling.textContent = isStale ? "Out of date" : "The work is done";
  const note = form.elements.note;
  if (page && note && !note.value) note.value = recall(NOTE)?.text ?? "";
  countDrafts();
}
