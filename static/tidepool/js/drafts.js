// Unsent comments and the note. Each box belongs to the decision form, so a decision carries them all.
// They are kept in the browser until the server has them.

import { findQuote, threadAfter } from "./passages.js";
import { keysUnder, onChangeElsewhere, recall, remember } from "./storage.js";

const FIELDS = ["text", "step_id", "quote", "occurrence", "revision", "within"];
const plan = document.getElementById("plan");
const form = document.getElementById("decision");
const prefix = `draft:${plan?.dataset.name}:`;

// The passage that each comment or box is about.
export const anchors = new Map();
const saving = new Map();
let boxes = [];

export function restoreDrafts() {
  for (const key of keysUnder(prefix)) restore(key, false);
  onChangeElsewhere((key) => key.startsWith(prefix) && restore(key, true));
  document.addEventListener("input", ({ target }) => store(target));
  document.addEventListener("click", onClick, true);
  document.addEventListener("keydown", onKey);
  document.addEventListener("tidepool:updated", rescue);
  document.addEventListener("submit", afterSaves, true);
  form.addEventListener("htmx:beforeRequest", whenDecided);
  document.addEventListener("tidepool:updated", offerUnsavedEdits);
  offerUnsavedEdits();
  changed();
}

function offerUnsavedEdits() {
  const link = document.getElementById("edit");
  if (!link || !recall(`edit:${plan.dataset.name}`)) return;
  link.hidden = false;
  link.querySelector("span").textContent = "Your unsaved edits";
}

export function compose(draft, { id = `${Date.now()}-${Math.random().toString(36).slice(2, 6)}`, home } = {}) {
  const box = document.getElementById("composer").content.firstElementChild.cloneNode(true);
  box.dataset.draft = id;
  draft = { revision: plan.dataset.revision, ...draft };
  for (const name of FIELDS) field(box, name).value = draft[name] ?? "";
  Object.assign(box.querySelector("blockquote"), { textContent: draft.quote, hidden: !draft.quote });
  if (home) home.append(box);
  else place(box);
  changed();
  return box;
}

// A draft stands beside its step or passage only in the revision that it was written on.
function place(box) {
  const { step_id: stepId, quote, occurrence, revision, within } = read(box);
  const { revision: shown, sameStepsFrom } = plan.dataset;
  const isSame = Number(revision) >= Number(sameStepsFrom) && Number(revision) <= Number(shown);
  const step = stepId && isSame ? document.getElementById(`step-${stepId}`) : null;
  const range = quote && isSame && !within ? findQuote(quote, Number(occurrence), step) : null;
  anchors.set(box, range);
  box.querySelector("blockquote").dir = range?.startContainer.parentElement.closest("[dir]")?.dir ?? "auto";
  const home = step?.querySelector(".thread") ?? (range ? threadAfter(range) : document.querySelector("#conversation > .thread"));
  home.append(box);
  const about = step || range || !(stepId || quote) ? "" : `On ${stepId ? `step ${stepId}` : "a passage"} of revision ${revision}`;
  Object.assign(box.querySelector(".about"), { textContent: about, hidden: !about });
}

// Puts a comment box back on the page if an update removed the text that it stood beside.
function rescue() {
  boxes.filter((box) => !box.isConnected && box.hasAttribute("data-client")).forEach(place);
  changed();
}

function restore(key, overwrite) {
  const id = key.slice(prefix.length);
  const draft = recall(key);
  const box = document.querySelector(`[data-draft="${CSS.escape(id)}"]`);
  const text = id === "note" ? document.getElementById("note") : box && field(box, "text");
  if (box && !draft) drop(box);
  else if (text && (overwrite || !text.value)) text.value = draft?.text ?? "";
  else if (!text && draft && id !== "note" && id !== "plan" && document.getElementById("general")) compose(draft, { id });
  changed();
}

function store(input) {
  const box = input.closest(".composer");
  if (box) remember(prefix + box.dataset.draft, input.value && read(box));
  else if (input.id === "note") remember(`${prefix}note`, input.value && { text: input.value });
  changed();
}

function onClick(event) {
  const box = event.target.closest(".composer");
  if (event.target.closest("[data-discards]")) drop(box);
  if (event.target.closest("[data-sends-note]")) sendNote();
  const saver = event.target.closest("[data-saves]");
  if (!saver) return;
  event.preventDefault();
  save(box, saver.name === "ask");
}

// For a note whose decision a colleague has made first.
function sendNote() {
  const note = document.getElementById("note");
  const box = compose({ text: note.value });
  store(field(box, "text"));
  dropSent(note, note.value);
  save(box);
}

function onKey(event) {
  const box = event.target.closest(".composer");
  if (!box || event.isComposing || event.keyCode === 229) return;
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) save(box);
  else if (event.key === "Escape" && !read(box).text && box.hasAttribute("data-client")) drop(box);
}

function save(box, asks = false) {
  const draft = read(box);
  if (!draft.text.trim() || saving.has(box)) return;
  const values = Object.fromEntries(FIELDS.map((name) => [`comment_${name}`, draft[name]]));
  values.csrfmiddlewaretoken = form.elements.csrfmiddlewaretoken.value;
  if (asks) values.ask = "";
  const earlier = new Set(comments());
  const settle = ({ detail }) => {
    if (detail.xhr.status !== 200) return;
    // One that was written among the changes stays in sight there, until the page is opened again.
    if (box.closest(".changes")) box.before(...comments().filter((comment) => !earlier.has(comment)).slice(-1));
    forgetSent(box, draft.text);
  };
  box.addEventListener("htmx:afterRequest", settle, { once: true });
  const request = htmx.ajax("POST", form.dataset.commentsUrl, { source: box, target: plan, swap: "morph", values });
  saving.set(box, request.catch(() => {}).then(() => saving.delete(box)));
}

// Delays a decision until comments being saved have arrived. Otherwise one could be sent twice, or too late.
function afterSaves(event) {
  if (event.target !== form || !saving.size) return;
  event.preventDefault();
  event.stopPropagation();
  Promise.all(saving.values()).then(() => setTimeout(() => event.submitter.isConnected && form.requestSubmit(event.submitter)));
}

function whenDecided({ detail: { elt, xhr } }) {
  if (elt !== form) return;
  const sent = boxes.map((box) => [box, read(box).text]);
  const note = document.getElementById("note");
  const sentNote = note.value;
  const forget = () => {
    if (xhr.status !== 200) return;
    for (const [box, text] of sent) forgetSent(box, text);
    dropSent(note, sentNote);
  };
  // This must run before the page is updated, because an update keeps every box that has text in it.
  xhr.addEventListener("readystatechange", () => xhr.readyState === XMLHttpRequest.DONE && forget());
  xhr.addEventListener("loadend", () => {
    if (document.activeElement === document.body) document.getElementById("onward")?.focus({ preventScroll: true });
  });
}

function forgetSent(box, sent) {
  const text = field(box, "text");
  if (text.value === sent) drop(box);
  else dropSent(text, sent);
}

// What was typed while the request was on its way has not been sent.
function dropSent(text, sent) {
  if (text.value.startsWith(sent)) text.value = text.value.slice(sent.length);
  store(text);
}

function drop(box) {
  remember(prefix + box.dataset.draft, null);
  field(box, "text").value = "";
  if (box.hasAttribute("data-client")) {
    if (box.contains(document.activeElement)) box.closest(".step")?.focus({ preventScroll: true });
    box.remove();
  }
  changed();
}

function changed() {
  boxes = [...document.querySelectorAll(".composer")];
  const count = boxes.filter((box) => read(box).text.trim()).length;
  const unsent = document.getElementById("unsent");
  if (unsent) unsent.textContent = count ? `${count} unsent comment${count > 1 ? "s" : ""} will go with your decision` : "";
  document.dispatchEvent(new Event("tidepool:drafted"));
}

const comments = () => [...document.querySelectorAll(".comment[id]")];
const field = (box, name) => box.querySelector(`[name=comment_${name}]`);
const read = (box) => Object.fromEntries(FIELDS.map((name) => [name, field(box, name).value]));
