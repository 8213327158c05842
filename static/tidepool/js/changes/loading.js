// Fetches each part of a file as it nears the screen, and again when the file has changed.
// The first screen comes with the page, uncoloured so that it needn't wait, and is fetched again like the rest.

import { files, page } from "./files.js";
import { holdStill } from "./place.js";

const LINE_PX = 20;
const MOST_AT_ONCE = 12;
const RETRY_MS = 3000;

const near = new Set();
const observer = new IntersectionObserver(noteNear, { rootMargin: "100% 0px" });
const watched = new WeakSet();
let isFetching = false;

watch();
document.addEventListener("tidepool:updated", watch);
document.addEventListener("click", (event) => {
  const asker = event.target.closest("[data-whole-lines], [data-asked-for] a");
  if (!asker) return;
  event.preventDefault();
  const part = asker.closest(".part");
  part.toggleAttribute("data-whole", asker.hasAttribute("data-whole-lines"));
  part.removeAttribute("data-asked-for");
  delete part.dataset.version;
  near.add(part);
  fetchNear();
});

function watch() {
  for (const part of files().flatMap(partsOf)) {
    if (watched.has(part)) continue;
    watched.add(part);
    if (part.dataset.lines) part.style.minHeight = `${part.dataset.lines * LINE_PX}px`;
    observer.observe(part);
  }
  fetchNear();
}

function noteNear(entries) {
  for (const { target, isIntersecting } of entries) {
    if (isIntersecting) near.add(target);
    else near.delete(target);
    if (!target.isConnected) observer.unobserve(target);
  }
  fetchNear();
}

async function fetchNear() {
  if (isFetching) return;
  const distance = (part) => Math.abs(part.getBoundingClientRect().top - innerHeight / 3);
  const due = [...near].filter(isDue).sort((a, b) => distance(a) - distance(b));
  const parts = [...new Set(due.slice(0, MOST_AT_ONCE).flatMap(withItsFellows))];
  if (!parts.length) return;
  isFetching = true;
  const versions = parts.map((part) => part.closest(".file").dataset.version);
  const answer = await fetchParts(parts).catch(() => null);
  if (answer) holdStill(() => show(parts, answer, versions));
  else await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  isFetching = false;
  watch();
}

function isDue(part) {
  const file = part.isConnected && part.closest(".file");
  return file && !part.hasAttribute("data-asked-for") && part.dataset.version !== file.dataset.version;
}

// When a file has changed, all that shows of it is replaced together.
function withItsFellows(part) {
  const shown = partsOf(part.closest(".file")).filter((one) => one.dataset.version && isDue(one));
  return [...shown, part];
}

async function fetchParts(parts) {
  const url = new URL(page.dataset.linesUrl, location);
  for (const part of parts) {
    url.searchParams.append(part.hasAttribute("data-whole") ? "whole" : "part", nameOf(part));
  }
  const response = await fetch(url, { headers: { "HX-Request": "true" } });
  if (!response.ok) return null;
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

function show(parts, answer, versions) {
  parts.forEach((part, index) => {
    if (!part.isConnected) return;
    const file = part.closest(".file");
    const [fresh, rest] = [...(answer.getElementById(nameOf(part))?.children ?? [])];
    file.querySelector(".notes").append(...part.querySelectorAll(".thread > *"));
    part.replaceChildren(...(fresh?.childNodes ?? []));
    part.style.minHeight = "";
    part.dataset.version = versions[index];
    if (!part.nextElementSibling?.dataset.version) part.nextElementSibling?.remove();
    if (rest && !part.nextElementSibling) part.after(rest);
  });
  document.dispatchEvent(new Event("tidepool:lines"));
}

function partsOf(file) {
  return [...file.querySelectorAll(".part")];
}

function nameOf(part) {
  return `${part.closest(".file").id}.${part.dataset.part}`;
}
