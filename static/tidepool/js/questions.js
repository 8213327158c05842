// Answering an agent's question in its row.
//
// A question that is closed leaves the page at the next update. Each request names those that should stay for now:
// one with unsent text, and one that is in use or was just answered, so that no other row slides under the pointer.

import { reasonOf } from "./forms.js";
import { recall, remember } from "./storage.js";

const LINGER_MS = 6000;
const lingering = new Set();

const rowOf = (element) => element.closest?.("[data-question]");
const textOf = (row) => row.querySelector("textarea");
const draftKey = (row) => `answer:${row.dataset.question}`;

document.addEventListener("htmx:configRequest", ({ detail: { headers, elt, verb } }) => {
  if (verb === "post" && rowOf(elt)) lingering.add(rowOf(elt).id);
  const staying = [...document.querySelectorAll("[data-question]")].filter(
    (row) => lingering.has(row.id) || textOf(row)?.value || row.matches(":not(.closed):is(:hover, :focus-within)"),
  );
  if (staying.length) headers["Tidepool-Keep"] = staying.map((row) => row.dataset.question).join(",");
});

document.addEventListener(
  "htmx:afterRequest",
  (event) => {
    const { elt, xhr, requestConfig } = event.detail;
    const row = document.getElementById(elt.id.replace(/^(answer|dismiss)-(?=\d+$)/, "question-"));
    if (requestConfig.verb !== "post" || !row?.dataset.question) return;
    event.stopPropagation(); // a refusal is explained in the row, and not in the page's own place for one
    const outcome = xhr.getResponseHeader("Tidepool-Outcome");
    const problem = outcome === "late" ? "Your answer came too late, and was not sent." : outcome ? "" : reasonOf(xhr);
    row.querySelector(".problem").textContent = outcome === "late" && textOf(row).value ? "" : problem;
    if (outcome === "sent") textOf(row).form.reset();
    setTimeout(() => letGo(row), LINGER_MS);
  },
  true,
);

function letGo(row) {
  lingering.delete(row.id);
  document.dispatchEvent(new Event("tidepool:outdated"));
}

document.addEventListener("input", ({ target }) => {
  const row = rowOf(target);
  if (!row) return;
  row.querySelector(".problem").textContent = "";
  remember(draftKey(row), textOf(row).value);
});

document.addEventListener("reset", ({ target }) => rowOf(target) && remember(draftKey(rowOf(target)), ""));

document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
  const send = event.target.matches("textarea") && rowOf(event.target)?.querySelector("[id^=send-]");
  if (!send) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  send.click();
}, true);

// The second click of a double click could land on another question's option.
document.addEventListener(
  "click",
  (event) => event.detail > 1 && event.target.closest("[data-question] button") && event.preventDefault(),
  true,
);

for (const row of document.querySelectorAll("[data-question]:has(textarea)")) textOf(row).value ||= recall(draftKey(row)) ?? "";
