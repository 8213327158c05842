// Keeps each element that has data-live up to date, by fetching that address when a change concerns it.
//
//   data-plan, data-agent   any change to this plan or agent concerns it
//   data-on                 so does any action that matches this pattern
//   data-only               and no action that doesn't match this one
//   data-follows            on a row inside it: any change to this plan concerns it too

import { notifies } from "./notifications.js";
import { Pacer } from "./pacer.js";
import { Stream } from "./stream.js";

const NOTICES = {
  live: "",
  offline: "You are offline: this page may be out of date. It will catch up by itself.",
  "signed-out": "You have been signed out. Reload the page to sign in; your drafts are kept.",
  "no-access": "You no longer have access to this project, so this page is out of date. Ask an admin for a role.",
};
const NEEDS_A_PERSON = /^(plan\.submitted|modification\.requested|(question|terminal)\.asked)$/;
const CLOCK_MS = 60_000; // refresh this often anyway: waiting times grow and plans stall without any event

const pacers = new Map();
const changedAt = new Map(); // region's id → when a change last concerned it
const planChangedAt = new Map(); // plan's id → when it last changed
const refused = new Set(); // ids of the regions that the reader may no longer see
let streamState;

function receive({ state, change }) {
  if (state) showConnection((streamState = state));
  if (!change) return;
  document.dispatchEvent(new CustomEvent("tidepool:change", { detail: change }));
  planChangedAt.set(String(change.plan), performance.now());
  const urgent = NEEDS_A_PERSON.test(change.action);
  for (const region of document.querySelectorAll("[data-live]")) {
    const ofAnotherPlan = region.dataset.plan && region.dataset.plan !== String(change.plan);
    if (!concerns(change, region.dataset) && !region.querySelector(`[data-follows="${change.plan}"]`)) continue;
    changedAt.set(region.id, performance.now());
    refresh(region.id, urgent && !ofAnotherPlan);
  }
  if (urgent) document.dispatchEvent(new CustomEvent("tidepool:waiting", { detail: change }));
}

function concerns({ action, plan, agent }, { plan: ownPlan, agent: ownAgent, on, only }) {
  if (action === "anything") return true;
  if (only && !action.match(only)) return false;
  return String(plan) === ownPlan || String(agent) === ownAgent || Boolean(on && action.match(on));
}

function refresh(id, urgent) {
  if (!pacers.has(id)) pacers.set(id, new Pacer(() => fetchRegion(id)));
  pacers.get(id).ask(urgent);
}

async function fetchRegion(id) {
  const region = document.getElementById(id);
  if (!region?.dataset.live) return;
  let status = 0;
  const noteStatus = (event) => event.detail.elt === region && (status = event.detail.xhr.status);
  region.addEventListener("htmx:afterRequest", noteStatus);
  await htmx.ajax("GET", region.dataset.live, { source: region, target: region, swap: "morph" }).catch(() => {});
  region.removeEventListener("htmx:afterRequest", noteStatus);
  const failed = status === 0 || status >= 500;
  if (status === 404) refused.add(id);
  else if (status === 200) refused.delete(id);
  showConnection(failed ? "offline" : status === 401 ? "signed-out" : streamState);
  if (failed) setTimeout(() => refresh(id), 2000);
}

// A slow answer brings with it the regions and rows inside it, as they were before any change that came meanwhile.
document.addEventListener("htmx:beforeSend", ({ detail: { target, xhr } }) => {
  const sentAt = performance.now();
  xhr.addEventListener("loadend", () => {
    for (const { id } of target.querySelectorAll("[data-live]")) if (changedAt.get(id) > sentAt) refresh(id);
    for (const row of target.querySelectorAll("[data-follows]")) {
      if (planChangedAt.get(row.dataset.follows) > sentAt) refresh(row.closest("[data-live]").id);
    }
  });
});

function showConnection(state) {
  if (state === "live" && [...refused].some((id) => document.getElementById(id))) state = "no-access";
  document.body.dataset.connection = state;
  const notice = document.getElementById("connection");
  if (notice.textContent !== NOTICES[state]) notice.textContent = NOTICES[state];
}

function catchUp() {
  receive({ change: { action: "anything" } });
}

function shareStream() {
  const name = `stream-${document.body.dataset.user}`;
  const worker = new SharedWorker(new URL("shared-stream.js", import.meta.url), { type: "module", name });
  worker.onerror = ownStream;
  worker.port.onmessage = (event) => receive(event.data);
  worker.port.postMessage("join");
  addEventListener("pagehide", () => worker.port.postMessage("leave"));
  addEventListener("pageshow", (event) => event.persisted && worker.port.postMessage("join"));
}

// Some phones have no shared workers. There, the tab in front holds a connection, and so does one other, to notify.
function ownStream() {
  const stream = new Stream(receive);
  let listensWhileHidden = false;
  const follow = () => (document.hidden && !(listensWhileHidden && notifies()) ? stream.close() : stream.open());
  navigator.locks?.request("listens-while-hidden", () => {
    listensWhileHidden = true;
    if (document.hidden) follow();
    return new Promise(() => {}); // held until the tab closes
  });
  document.addEventListener("visibilitychange", follow);
  follow();
}

if ("SharedWorker" in window) shareStream();
else ownStream();
// Ask the server, and not the browser: without a network, a server on this machine still answers.
addEventListener("offline", catchUp);
addEventListener("online", catchUp);
document.addEventListener("tidepool:outdated", catchUp);
setInterval(() => streamState === "live" && catchUp(), CLOCK_MS);
