// Keyboard shortcuts. An element names its own key in data-key; j and k move between those that have data-stop.
// One that has data-confirms only takes the focus, so that no stray key decides a plan.

const ACTIONS = {
  j: () => move(1),
  k: () => move(-1),
  o: () => document.activeElement.matches("a[data-stop]") && document.activeElement.click(),
  c: () => document.dispatchEvent(new Event("tidepool:comment")),
  "/": () => location.assign("/history/#search"),
};
const FIELDS = "input, textarea, select, [contenteditable]";

let prefix = "";

document.addEventListener("keydown", (event) => {
  if (event.isComposing || event.keyCode === 229 || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.closest(FIELDS)) {
    if (event.key === "Escape") leave(event.target);
    return;
  }
  if (document.querySelector("dialog[open]") || event.key === "Shift") return;
  const keys = prefix + event.key;
  prefix = keys === "g" ? "g " : "";
  const element = document.querySelector(`[data-key="${CSS.escape(keys)}"]`);
  if (!element && !Object.hasOwn(ACTIONS, keys)) return;
  event.preventDefault();
  if (!element) ACTIONS[keys]();
  else if (element.hasAttribute("data-confirms")) element.focus({ focusVisible: true });
  else element.click();
});

function leave(field) {
  const stop = field.closest("[data-stop]");
  if (stop) stop.focus();
  else field.blur();
}

function move(direction) {
  const stops = [...document.querySelectorAll("[data-stop]:not(details:not([open]) *)")];
  const here = stops.indexOf(document.activeElement.closest("[data-stop]"));
  const firstInView = () => stops.find((stop) => stop.getBoundingClientRect().top >= 0) ?? stops.at(-1);
  const stop = here < 0 ? firstInView() : stops[here + direction];
  stop?.focus({ preventScroll: true, focusVisible: true });
  stop?.scrollIntoView({ block: "nearest" });
}
