// The page of a plan's changes: its layout, folding, ticking files off, and the keyboard.

import { onChangeElsewhere, recall, remember } from "../storage.js";
import "./comments.js";
import { files, isFolded, linesOf, page } from "./files.js";
import "./loading.js";
import { holdStill, notePlace } from "./place.js";
import { changedFiles } from "./seen.js";

const VIEWED = `viewed:${page.dataset.name}`;
const NARROW = matchMedia("(max-width: 60rem)");
const ACTIONS = {
  v: (file) => file.querySelector("[data-viewed]").click(),
  o: (file) => file.querySelector("[data-folds]").click(),
  ArrowDown: (file) => moveLine(file, 1),
  ArrowUp: (file) => moveLine(file, -1),
};

let backToPlace = () => {};

showLayout();
showViewed();
document.getElementById("file-list")?.toggleAttribute("open", !NARROW.matches);
NARROW.addEventListener("change", () => document.getElementById("file-list")?.toggleAttribute("open", !NARROW.matches));
onChangeElsewhere((key) => key === VIEWED && holdStill(showViewed));
document.addEventListener("htmx:beforeSwap", () => (backToPlace = notePlace()));
document.addEventListener("tidepool:updated", () => {
  showLayout();
  showViewed();
  backToPlace();
});
document.addEventListener("tidepool:look", ({ detail: [file] }) => {
  if (file) open(file);
  else scrollTo(0, 0);
});

document.addEventListener("click", ({ target }) => {
  const file = target.closest(".file");
  const layout = target.closest("[data-layout]");
  const link = target.closest('a[href^="#file-"]');
  if (target.closest("[data-folds]")) fold(file, !isFolded(file));
  if (target.matches("[data-viewed]")) tick(file, target.checked);
  if (link) fold(document.getElementById(link.hash.slice(1)), false);
  if (!target.closest("#steps")) document.getElementById("steps")?.removeAttribute("open");
  if (!layout) return;
  const isSplit = layout.dataset.layout === "split";
  remember("side-by-side", isSplit);
  holdStill(() => showLayout(isSplit));
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.shiftKey || event.isComposing) return;
  if (event.target.closest("textarea, input:not([data-viewed]), dialog")) return;
  const file = event.target.closest(".file");
  if (file && Object.hasOwn(ACTIONS, event.key) && ACTIONS[event.key](file) !== false) event.preventDefault();
});

function showLayout(isSplit = document.body.classList.contains("split") || Boolean(recall("side-by-side"))) {
  document.body.classList.toggle("split", isSplit);
  for (const button of document.querySelectorAll("[data-layout]")) {
    const isChosen = (button.dataset.layout === "split") === isSplit;
    button.setAttribute("aria-pressed", isChosen);
    button.dataset.key = isChosen ? "none" : "s";
  }
}

// A tick is for one version of a file, so it lapses when the file changes.
function tickOf(file) {
  return `${file.id}:${file.dataset.version}`;
}

function tick(file, isViewed) {
  const others = (recall(VIEWED) ?? []).filter((one) => one !== tickOf(file));
  remember(VIEWED, isViewed ? [...others, tickOf(file)] : others);
  fold(file, isViewed);
  showViewed();
}

function showViewed() {
  const ticks = new Set(recall(VIEWED));
  const changed = new Set(changedFiles());
  let count = 0;
  for (const file of files()) {
    const box = file.querySelector("[data-viewed]");
    const isViewed = ticks.has(tickOf(file));
    if (box.checked !== isViewed) file.querySelector("[data-folds]").setAttribute("aria-expanded", !isViewed);
    box.checked = isViewed;
    count += isViewed;
    file.querySelector(".updated").hidden = isViewed || !changed.has(file);
    document.getElementById(`to-${file.id}`).classList.toggle("viewed", isViewed);
  }
  const progress = document.getElementById("viewed");
  if (!progress) return;
  progress.querySelector("progress").value = count;
  progress.querySelector(":scope > span > span").textContent = count;
}

function fold(file, folded) {
  const isScrolledInto = file.getBoundingClientRect().top < file.querySelector(".file-head").getBoundingClientRect().top - 2;
  if (folded && document.activeElement.closest(".ln")) file.focus({ preventScroll: true });
  file.querySelector("[data-folds]").setAttribute("aria-expanded", !folded);
  if (folded && isScrolledInto) file.scrollIntoView();
}

function open(file) {
  fold(file, false);
  file.focus({ preventScroll: true });
  file.scrollIntoView();
}

// Past the first or last line it returns false, and the key scrolls the page as usual.
function moveLine(file, direction) {
  const lines = isFolded(file) ? [] : linesOf(file);
  const here = lines.indexOf(document.activeElement.closest(".ln"));
  const below = file.querySelector(".file-head").getBoundingClientRect().bottom - 1;
  const line = here < 0 ? lines.find((one) => one.getBoundingClientRect().top >= below) : lines[here + direction];
  if (!line) return false;
  line.querySelector(".gutter").focus({ preventScroll: true, focusVisible: true });
  line.scrollIntoView({ block: "nearest" });
}
