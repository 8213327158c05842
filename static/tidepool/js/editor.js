// The page on which a reviewer edits a plan. What differs from the plan is kept in this browser until it is saved.

import { onChangeElsewhere, recall, remember } from "./storage.js";

const PAUSE_MS = 350;
const form = document.getElementById("editor");
const key = `edit:${form.dataset.name}`;
const texts = [...form.querySelectorAll("textarea")];
const isChanged = (text) => text.value !== text.defaultValue;
const strikes = () => [...form.querySelectorAll("[name=strike]")];

let timer;
let isSaved = false;

if (recall(key)) restore();
onChangeElsewhere((changed) => changed === key && restore());
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

form.addEventListener("input", () => {
  store();
  preview();
});

// A step whose words were edited is no longer struck.
document.addEventListener("tidepool:updated", store);

document.addEventListener("tidepool:change", ({ detail: { plan, action } }) => {
  if (action === "anything" || (String(plan) === form.dataset.plan && action.startsWith("plan."))) preview();
});

// A plan may have more fields than a server takes in one request.
form.addEventListener("htmx:configRequest", ({ detail: { formData } }) => {
  for (const text of texts) if (!isChanged(text)) formData.delete(text.name);
});

form.addEventListener("htmx:beforeOnLoad", ({ detail: { xhr } }) => xhr.getResponseHeader("HX-Redirect") && forget());

form.addEventListener("click", ({ target }) => {
  if (target.closest("[data-discards]")) forget();
  if (target.closest("[data-closes]")) target.closest("dialog").close();
});

form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing || event.keyCode === 229) return;
  if (event.ctrlKey || event.metaKey) form.requestSubmit(form.elements.save);
  else if (event.target.name === "strike") event.target.click();
  else return;
  event.preventDefault();
});

function store() {
  if (isSaved) return;
  const typed = Object.fromEntries(texts.filter(isChanged).map(({ name, value }) => [name, value]));
  const struck = strikes().filter((box) => box.checked).map((box) => box.value);
  const isDrafted = struck.length || Object.keys(typed).length;
  remember(key, isDrafted ? { base: form.dataset.base, typed, struck } : null);
}

function restore() {
  const { base = form.dataset.base, typed = {}, struck = [] } = recall(key) ?? {};
  if (base !== form.dataset.base) {
    isSaved = true; // under its own revision, which this page must not overwrite
    return location.replace(`?base=${base}`);
  }
  for (const text of texts) text.value = typed[text.name] ?? text.defaultValue;
  for (const box of strikes()) box.checked = struck.includes(box.value);
  // A step that was added in the Markdown has no box until the preview comes.
  for (const value of struck.filter((one) => !document.getElementById(`strike-${one}`))) {
    const box = Object.assign(document.createElement("input"), { type: "checkbox", name: "strike", value, checked: true, hidden: true });
    document.querySelector("#strikes ol")?.append(box);
  }
  preview();
}

function preview() {
  clearTimeout(timer);
  const send = () => htmx.ajax("POST", form.action, { source: "#preview", target: form, swap: "morph" }).catch(() => {});
  timer = setTimeout(() => isSaved || send(), PAUSE_MS);
}

function forget() {
  isSaved = true;
  remember(key, null);
}
