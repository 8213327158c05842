// A live update may put a button where another one was, or under the pointer, just as someone is about to click.
// Such a button takes no click for a moment, which is long enough to see that it has changed.

const CONTROLS = "main :is(button, .button)";
const MOMENT_MS = 1200;

const resting = new Map(); // button → its timer
let pointer = null;
let before = null;
let ownRequests = 0;

addEventListener("pointermove", ({ clientX: x, clientY: y }) => (pointer = new DOMRect(x, y, 1, 1)));

document.addEventListener("htmx:beforeSend", ({ detail: { requestConfig, xhr } }) => {
  if (requestConfig.verb !== "post") return;
  ownRequests += 1;
  xhr.addEventListener("loadend", () => (ownRequests -= 1));
});

// What follows from one's own click is expected.
document.addEventListener("tidepool:updating", () => (before = ownRequests ? null : inView()));

// Measured once the other scripts have put back what they show, since that moves buttons too.
document.addEventListener("tidepool:updated", () => queueMicrotask(restMoved));

function restMoved() {
  for (const now of before ? inView() : []) {
    const stood = (box) => before.some((old) => old.meaning === now.meaning && overlap(old.box, box));
    const replaces = before.some((old) => old.meaning !== now.meaning && overlap(old.box, now.box));
    if (replaces || (pointer && overlap(pointer, now.box) && !stood(pointer))) rest(now.control);
  }
  for (const control of resting.keys()) control.ariaDisabled = "true"; // the update has put back the server's markup
}

// The second click of a double click would land on whichever button has taken the first one's place.
document.addEventListener(
  "click",
  (event) => {
    const isRepeat = event.detail > 1 && event.target.closest(".choices, .choice");
    if (!isRepeat && !resting.has(event.target.closest(CONTROLS))) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  },
  true,
);

function rest(control) {
  clearTimeout(resting.get(control));
  const wake = () => {
    resting.delete(control);
    control.ariaDisabled = null;
  };
  resting.set(control, setTimeout(wake, MOMENT_MS));
}

function inView() {
  const screen = new DOMRect(0, 0, innerWidth, innerHeight);
  const bar = document.getElementById("decision");
  const barTop = bar?.getBoundingClientRect().top ?? Infinity;
  return [...document.querySelectorAll(CONTROLS)]
    .map((control) => ({ control, box: control.getBoundingClientRect() }))
    .filter(({ control, box }) => overlap(box, screen) && (box.top < barTop || bar.contains(control)))
    .filter(({ control }) => control.checkVisibility())
    .map((seen) => ({ ...seen, meaning: meaningOf(seen.control) }));
}

const meaningOf = (control) => [control.closest("[id]").id, control.value, control.href, control.textContent.trim()].join();
// By more than half a pixel, since Firefox rounds the edges of neighbours into each other.
const overlap = (a, b) => Math.min(b.right - a.left, a.right - b.left, b.bottom - a.top, a.bottom - b.top) > 0.5;
