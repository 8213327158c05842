// Unsent comments on lines. They are kept in the browser, and go with Accept or Send back from either page.

import { keysUnder, recall, remember } from "../storage.js";

const prefix = `line-draft:${document.querySelector("#changes, #plan")?.dataset.name}:`;

export const draftId = (key) => key.startsWith(prefix) && key.slice(prefix.length);
export const drafts = () => keysUnder(prefix).map((key) => [draftId(key), recall(key)]);
export const written = () => drafts().filter(([, draft]) => draft?.text.trim());

export function keepDraft(id, draft) {
  remember(prefix + id, draft);
  countDrafts();
}

export function countDrafts() {
  const count = written().length;
  const unsent = document.getElementById("unsent-lines");
  if (unsent) unsent.textContent = count ? `${count} unsent comment${count > 1 ? "s" : ""} on the code will go with your decision` : "";
}
