// Which diff this person has seen. Accept and Send back carry its digest, and only they can move it on:
// by opening the changes anew, or by asking to be shown what is new. A live update, Back or a reload never does.

import { files, page } from "./files.js";

const name = document.querySelector("#changes, #plan")?.dataset.name;
const IN_THIS_TAB = `tidepool:${document.body.dataset.user}:seen:${name}`;

let seen = history.state?.seen;
let lookedAt = [];

if (page && !seen) look();
// A link within the page starts a new entry in the history, which has no state.
addEventListener("popstate", () => keep(seen));

// On the plan's page, it is the diff last seen in this tab, or else the one that its report first offered for review.
export function seenDigest(shown) {
  if (!seen) keep({ digest: shown });
  return (!page && lastInThisTab()) || seen.digest;
}

export function changedFiles() {
  return files().filter((file) => isNew(file) || lookedAt.includes(file));
}

export function look() {
  const { digest, scope } = page.dataset;
  lookedAt = seen ? files().filter(isNew) : [];
  const isOfOneStep = scope === "step"; // which is not the whole diff
  const versions = Object.fromEntries(files().map((file) => [file.id, file.dataset.version]));
  keep({ digest: (isOfOneStep && !seen && lastInThisTab()) || digest, versions });
  if (!isOfOneStep) inThisTab((storage) => storage.setItem(IN_THIS_TAB, digest));
  return lookedAt;
}

// After a decision, the next round starts afresh.
export function forget() {
  inThisTab((storage) => storage.removeItem(IN_THIS_TAB));
  if (!page) keep(null);
}

function isNew(file) {
  return seen.versions[file.id] !== file.dataset.version;
}

function keep(now) {
  seen = now;
  history.replaceState({ seen }, "");
}

function lastInThisTab() {
  return inThisTab((storage) => storage.getItem(IN_THIS_TAB));
}

function inThisTab(action) {
  try {
    return action(sessionStorage);
  } catch {
    return null;
  }
}
