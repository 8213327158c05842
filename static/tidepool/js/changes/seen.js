// Which diff this person has seen. Accept and Send back carry its digest, and only they can move it on:
// by opening the changes anew, or by asking to be shown what is new. A live update, Back or a reload never does.

import { files, page } from "./files.js";

const name = document.querySelector("#changes, #plan")?.dataset.name;
const IN_THIS_TAB = `tidepool:${document.body.dataset.user}:seen:${name}`;

let lookedAt = [];

if (page && !history.state?.seen) look();

// On the plan's page, it is the diff last seen in this tab, or else the one that its report first offered for review.
export function seenDigest(shown) {
  if (page) return history.state.seen.digest;
  if (!history.state?.seen) history.replaceState({ seen: { digest: shown } }, "");
  return inThisTab((storage) => storage.getItem(IN_THIS_TAB)) ?? history.state.seen.digest;
}

export function changedFiles() {
  const { versions } = history.state.seen;
  return files().filter((file) => versions[file.id] !== file.dataset.version || lookedAt.includes(file));
}

export function look() {
  const { digest, scope } = page.dataset;
  const before = history.state?.seen.versions;
  lookedAt = before ? files().filter((file) => before[file.id] !== file.dataset.version) : [];
  const versions = Object.fromEntries(files().map((file) => [file.id, file.dataset.version]));
  // One step's changes are not the diff.
  const seen = scope === "step" ? (inThisTab((storage) => storage.getItem(IN_THIS_TAB)) ?? digest) : digest;
  history.replaceState({ seen: { digest: seen, versions } }, "");
  inThisTab((storage) => storage.setItem(IN_THIS_TAB, seen));
  return lookedAt;
}

// After a decision, the next round starts afresh.
export function forget() {
  inThisTab((storage) => storage.removeItem(IN_THIS_TAB));
  if (!page) history.replaceState(null, "");
}

function inThisTab(action) {
  try {
    return action(sessionStorage);
  } catch {
    return null;
  }
}
