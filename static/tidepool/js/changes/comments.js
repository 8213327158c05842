// Comments on lines: writing them, and showing each beside its line. One whose line is not shown heads its file.

import { scrollClearOfBar } from "../controls.js";
import { onChangeElsewhere } from "../storage.js";
import { countDrafts, draftId, drafts, keepDraft } from "./drafts.js";
import { linesLike, page, placeOf } from "./files.js";

const boxes = new Map();

restore();
document.addEventListener("tidepool:updated", placeAll);
document.addEventListener("tidepool:lines", placeAll);
onChangeElsewhere((key) => draftId(key) && restore());
document.addEventListener("tidepool:comment", () => commentOn(document.activeElement.closest(".ln") ?? selectedLine()));

document.addEventListener("click", ({ target }) => {
  const box = target.closest(".composer");
  if (target.closest(".gutter, .twin > i")) commentOn(target.closest(".ln"));
  if (target.closest("[data-discards]")) drop(box);
  if (target.closest("[data-saves]")) save(box);
});

document.addEventListener("input", ({ target }) => {
  const box = target.closest(".composer");
  if (box) store(box);
});

document.addEventListener("keydown", (event) => {
  const box = event.target.closest(".composer");
  if (!box || event.isComposing || event.keyCode === 229) return;
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) save(box);
  if (event.key !== "Escape") return;
  if (textOf(box).value) box.closest(".ln")?.querySelector(".gutter").focus();
  else drop(box);
});

function commentOn(line) {
  if (!line?.closest("[data-takes-comments]")) return;
  const { id: file, dataset } = line.closest(".file");
  const quote = line.querySelector(":scope > code").cloneNode(true);
  for (const aside of quote.querySelectorAll(".aside")) aside.remove();
  const about = { file, path: dataset.path, quote: quote.textContent.trim().slice(0, 300), ...placeOf(line) };
  const box = line.querySelector(".composer") ?? compose(`${Date.now()}-${Math.random().toString(36).slice(2, 6)}`, about);
  place(box);
  textOf(box).focus({ preventScroll: true });
  scrollClearOfBar(box);
}

function selectedLine() {
  return getSelection().isCollapsed ? null : getSelection().focusNode.parentElement.closest(".ln");
}

function compose(id, { text = "", ...about }) {
  const box = document.getElementById("line-composer").content.firstElementChild.cloneNode(true);
  Object.assign(box.dataset, about, { draft: id });
  Object.assign(textOf(box), { id: `draft-${id}`, value: text });
  box.querySelector(".where code").textContent = about.path;
  box.querySelector("blockquote code").textContent = about.quote;
  boxes.set(id, box);
  return box;
}

function restore() {
  const kept = new Map(document.getElementById("line-composer") ? drafts() : []);
  for (const [id, box] of boxes) if (!kept.has(id) && textOf(box).value) drop(box);
  for (const [id, draft] of kept) {
    const text = textOf(boxes.get(id) ?? compose(id, draft));
    if (text.value !== draft.text) text.value = draft.text;
  }
  placeAll();
}

function placeAll() {
  for (const comment of [...document.querySelectorAll(".line-comment"), ...boxes.values()]) place(comment);
  countDrafts();
}

function place(comment) {
  const { print, side, line: number } = comment.dataset;
  const file = document.getElementById(comment.dataset.file);
  const find = (on) => {
    const alike = file && print ? linesLike(file, { print, side: on, line: number }) : [];
    const isSure = alike.length === 1 || alike[0]?.dataset.line === number;
    return isSure || comment.matches(".composer") ? alike[0] : null;
  };
  const own = find(side);
  // Among the changes since a review, a line that was commented on and then rewritten shows as removed.
  const line = own ?? (side === "new" ? find("old") : null);
  const isAllThere = page.dataset.scope === "all" && !file?.querySelector(".withheld, .part:not(:has(.ln))");
  comment.querySelector(".outdated").hidden = Boolean(own) || !print || !(line || isAllThere);
  const home = line ? threadOf(line) : (file?.querySelector(".notes") ?? document.getElementById("other-notes"));
  if (comment.parentElement === home) return;
  const focused = comment.contains(document.activeElement) && document.activeElement;
  home.insertBefore(comment, comment.matches(".composer") ? null : home.querySelector(".composer"));
  if (focused) focused.focus({ preventScroll: true });
}

function threadOf(line) {
  const thread = Object.assign(document.createElement("div"), { className: "thread" });
  return line.querySelector(".thread") ?? line.appendChild(thread);
}

function store(box) {
  const { draft, file, path, quote, print, side, line } = box.dataset;
  const text = textOf(box).value;
  keepDraft(draft, text && { file, path, quote, print, side, line, text });
}

function save(box) {
  const sent = textOf(box).value;
  if (!sent.trim() || box.classList.contains("htmx-request")) return;
  const form = document.getElementById("decision");
  const values = {
    csrfmiddlewaretoken: form.elements.csrfmiddlewaretoken.value,
    line_comment: JSON.stringify({ ...box.dataset, text: sent }),
  };
  const settle = ({ detail }) => detail.xhr.status === 200 && forgetSent(box, sent);
  box.addEventListener("htmx:afterRequest", settle, { once: true });
  htmx.ajax("POST", page.dataset.commentsUrl, { source: box, target: page, swap: "morph", values }).catch(() => {});
}

// What was typed while the request was on its way has not been sent.
function forgetSent(box, sent) {
  const text = textOf(box);
  if (text.value === sent) return drop(box);
  if (text.value.startsWith(sent)) text.value = text.value.slice(sent.length);
  store(box);
}

function drop(box) {
  if (box.contains(document.activeElement)) (box.closest(".ln")?.querySelector(".gutter") ?? box.closest(".file"))?.focus({ preventScroll: true });
  boxes.delete(box.dataset.draft);
  box.remove();
  keepDraft(box.dataset.draft, null);
}

function textOf(box) {
  return box.querySelector("textarea");
}
