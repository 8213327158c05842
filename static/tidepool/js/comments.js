// Commenting on a plan: starting a comment on a step or a passage, and showing each beside what it is about.

import { anchors, compose, restoreDrafts } from "./drafts.js";
import { Text, highlight, threadAfter } from "./passages.js";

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
  const step = range && elementOf(range.startContainer).closest(".step");
  const quoted = range && new Text(step).quote(range);
  if (!quoted) return false;
  getSelection().removeAllRanges();
  writeIn(compose({ ...quoted, step_id: step?.dataset.step }));
  return true;
}

// Focus alone would leave the box under the decision bar.
function writeIn(box) {
  box.querySelector("textarea").focus({ preventScroll: true });
  box.scrollIntoView({ block: "nearest" });
}

function selectedPassage() {
  const selection = getSelection();
  if (selection.isCollapsed) return null;
  const range = selection.getRangeAt(0);
  const start = elementOf(range.startContainer);
  return start.closest("[data-passage], .step") && !start.closest(".thread, .evidence") ? range : null;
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

// The server lists comments on passages under Conversation. Those whose passage is still there move to it.
function placeComments() {
  let whole;
  for (const comment of document.querySelectorAll("[data-quote]")) {
    if (anchors.has(comment) && !anchors.get(comment)?.collapsed) continue;
    const step = comment.closest(".step");
    const roams = comment.hasAttribute("data-roams");
    const text = step ? new Text(step) : roams && (whole ??= new Text());
    const range = text ? text.find(comment.dataset.quote, Number(comment.dataset.occurrence)) : null;
    anchors.set(comment, range);
    if (!range || !roams) continue;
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
