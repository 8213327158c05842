// Browser notifications, for those who ask for them. Browsers offer them only on https and localhost.

import { recall, remember } from "./storage.js";

const available = isSecureContext && "Notification" in window && "serviceWorker" in navigator;
const button = document.getElementById("notify");

export const notifies = () => available && Notification.permission === "granted" && Boolean(recall("notify"));

if (available && button) {
  button.hidden = false;
  label();
  button.addEventListener("click", async () => {
    const allowed = !notifies() && (await Notification.requestPermission()) === "granted";
    if (allowed) await worker();
    remember("notify", allowed);
    label();
  });
}

document.addEventListener("tidepool:waiting", async ({ detail: { action, plan } }) => {
  if (!notifies()) return;
  // Every tab gets the event. The locks see to it that only one shows the notification.
  if (action.endsWith(".asked")) return navigator.locks.request("notify-questions", notifyOfQuestions);
  await navigator.locks.request(`notify-${plan}`, { ifAvailable: true }, async (lock) => {
    if (!lock) return;
    const notice = await fetched(`/inbox/notification/${plan}/`);
    if (notice) await show(notice);
    await new Promise((resolve) => setTimeout(resolve, 1000));
  });
});

async function notifyOfQuestions() {
  const notices = (await fetched("/inbox/notification/questions/"))?.questions ?? [];
  const told = recall("notified") ?? [];
  remember("notified", notices.map(({ id }) => id));
  for (const notice of notices) if (!told.includes(notice.id)) await show(notice);
}

async function fetched(path) {
  const response = await fetch(path, { headers: { "HX-Request": "true" } });
  return response.status === 200 ? response.json() : null;
}

async function show({ title, body, url }) {
  await (await worker()).showNotification(title, { body, tag: url, data: url, renotify: true });
}

async function worker() {
  await navigator.serviceWorker.register("/service-worker.js");
  return navigator.serviceWorker.ready;
}

function label() {
  const blocked = Notification.permission === "denied";
  button.setAttribute("aria-pressed", notifies());
  button.querySelector("span").textContent = notifies() ? "Notifications on" : blocked ? "Notifications blocked" : "Notify me";
  button.title = blocked ? "Allow notifications for this site in your browser’s settings." : "";
}
