// Browser notifications, for those who ask for them. Browsers offer them only on https and localhost.

import { recall, remember } from "./storage.js";

const available = isSecureContext && "Notification" in window;
const button = document.getElementById("notify");
const isOn = () => available && Notification.permission === "granted" && Boolean(recall("notify"));

if (available && button) {
  button.hidden = false;
  label();
  button.addEventListener("click", async () => {
    const allowed = !isOn() && (await Notification.requestPermission()) === "granted";
    remember("notify", allowed);
    label();
  });
}

document.addEventListener("tidepool:waiting", async ({ detail: { plan } }) => {
  if (!isOn()) return;
  // Every tab gets the event, and only the one that gets the lock shows the notification.
  await navigator.locks.request(`notify-${plan}`, { ifAvailable: true }, async (lock) => {
    if (!lock) return;
    await notify(plan);
    await new Promise((resolve) => setTimeout(resolve, 1000));
  });
});

async function notify(plan) {
  const response = await fetch(`/inbox/notification/${plan}/`, { headers: { "HX-Request": "true" } });
  if (response.status !== 200) return;
  const { title, body, url } = await response.json();
  const notification = new Notification(title, { body, tag: url, renotify: true });
  notification.onclick = () => {
    window.open(url, url);
    notification.close();
  };
}

function label() {
  const blocked = Notification.permission === "denied";
  button.setAttribute("aria-pressed", isOn());
  button.querySelector("span").textContent = isOn() ? "Notifications on" : blocked ? "Notifications blocked" : "Notify me";
  button.title = blocked ? "Allow notifications for this site in your browser’s settings." : "";
}
