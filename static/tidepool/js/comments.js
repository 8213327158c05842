// Commenting on a plan: starting a comment on a step or a passage, and showing each beside what it is about.

import { scrollClearOfBar } from "./controls.js";
import { anchors, compose, restoreDrafts } from "./drafts.js";
import { Text, findQuote, highlight, threadAfter } from "./passages.js";

const plan = document.getElementById("plan");
const offer = document.getElementById("quote");
const canComment = () => Boolean(document.getElementById("general"));

if (plan) {
  placeComments();
  if (offer) restoreDrafts();
  showAnchors();
  document.addEventListener("tidepool:updated", placeComments);
  document.addEventListener("tidepool:drafted", showAnchors);
}

if (offer) {
  document.addEventListener("click", ({ target }) => {
    if (target.closest("[data-comments]")) commentOn(target.closest(".step"));
  });
  document.addEventListener("tidepool:comment", () => {
    if (!canComment() || commentOnSelection()) return;
    const step = document.activeElement.closest(".step");
    if (step) commentOn(step);
    else writeIn(document.getElementById("general"));
  });
  document.addEventListener("selectionchange", offerToComment);
  addEventListener("scroll", offerToComment, { passive: true });
  offer.addEventListener("pointerdown", (event) => event.preventDefault()); // or the click would clear the selection
  offer.addEventListener("click", commentOnSelection);
}

function commentOn(step) {
  const started = [...step.querySelectorAll(".composer")].find((box) => !box.querySelector("[name=comment_quote]").value);
  writeIn(started ?? compose({ step_id: step.dataset.step }));
}

function commentOnSelection() {
  const range = selectedPassage();
  const isCompared = range && elementOf(range.startContainer).closest(".changes");
  const draft = range && (isCompared ? quoteChanges(range) : quotePlan(range));
  if (!draft) return false;
  const home = isCompared ? threadAfter(endOfChanges(range)) : null;
  getSelection().removeAllRanges();
  writeIn(compose(draft, { home }));
  return true;
}

// The comment belongs where the selection starts, and quotes all of it.
function quotePlan(range) {
  const step = elementOf(range.startContainer).closest(".step");
  const whole = Text.whole().quote(range);
  const own = Text.of(step).quote(range);
  if (own && own.quote === whole?.quote) return { ...own, step_id: step?.dataset.step };
  return whole && { quote: whole.quote, occurrence: 0, step_id: step?.dataset.step };
}

// It quotes the new text. If only removed words are selected, it is a comment on the revision that had them.
function quoteChanges(range) {
  const rows = [...document.querySelectorAll(".changes [data-within]")].filter((row) => range.intersectsNode(row));
  for (const isOld of [false, true]) {
    const textOf = (some) => new Text(some.flatMap((row) => [...row.querySelectorAll("[data-compared]")]), isOld ? "ins" : "del");
    const first = rows.findIndex((row) => textOf([row]).quote(range));
    if (first < 0) continue;
    const { within, oldWithin = within, oldStep, newStep } = rows[first].dataset;
    const quoted = textOf(rows.slice(first)).quote(range);
    const { since } = rows[first].closest(".changes").dataset;
    return isOld ? { ...quoted, within: oldWithin, step_id: oldStep, revision: since } : { ...quoted, within, step_id: newStep };
  }
  return null;
}

function endOfChanges(range) {
  const last = [...document.querySelectorAll(".changes [data-compared]:not([hidden])")].findLast((part) => range.intersectsNode(part));
  const end = new Range();
  end.selectNodeContents(last);
  return end;
}

function writeIn(box) {
  box.querySelector("textarea").focus({ preventScroll: true });
  scrollClearOfBar(box);
}

function selectedPassage() {
  const selection = getSelection();
  if (selection.isCollapsed) return null;
  const range = selection.getRangeAt(0);
  const start = elementOf(range.startContainer);
  return start.closest("[data-passage], [data-compared], .step") && !start.closest(".thread, .evidence") ? range : null;
}

function offerToComment() {
  const range = canComment() && selectedPassage();
  offer.hidden = !range;
  if (!range) return;
  const { left, right, bottom } = range.getBoundingClientRect();
  const centred = (left + right - offer.offsetWidth) / 2;
  offer.style.left = `${Math.max(8, Math.min(centred, innerWidth - offer.offsetWidth - 8))}px`;
  offer.style.top = `${Math.min(bottom + 8, innerHeight - offer.offsetHeight - 8)}px`;
}

// The server lists comments on passages under Comments. Those whose passage is still there move to it.
function placeComments() {
  let whole;
  for (const comment of document.querySelectorAll("[data-quote]")) {
    if (anchors.has(comment) && !anchors.get(comment)?.collapsed) continue;
    const step = comment.closest(".step");
    const text = step ? Text.of(step) : (whole ??= Text.of(null));
    const range = findQuote(comment.dataset.quote, Number(comment.dataset.occurrence), step, text);
    anchors.set(comment, range);
    if (!range || !comment.closest("#conversation")) continue;
    const thread = threadAfter(range);
    thread.insertBefore(comment, thread.querySelector(".composer"));
  }
  showAnchors();
}

function showAnchors() {
  for (const element of anchors.keys()) if (!element.isConnected) anchors.delete(element);
  highlight([...anchors.values()].filter(Boolean));
}

function elementOf(node) {
  return node.nodeType === Node.ELEMENT_NODE ? node : node.parentElement;
}
