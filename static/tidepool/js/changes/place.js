// Keeps what is being read, and the focus, where they are while lines are replaced or files arrive above them.

import { files, linesLike, linesOf, placeOf } from "./files.js";

const MOST_ANCHORS = 30;

export function holdStill(change) {
  const backToPlace = notePlace();
  change();
  backToPlace();
}

export function notePlace() {
  const focused = document.activeElement;
  const findFocused = finder(focused.closest(".gutter")?.parentElement ?? focused);
  const anchors = inView(focused).map((element) => [finder(element), element.getBoundingClientRect().top]);
  return () => {
    const again = findFocused();
    if (document.activeElement === document.body) (again?.querySelector(":scope > .gutter") ?? again)?.focus({ preventScroll: true });
    for (const [find, top] of anchors) {
      const element = find();
      if (!element?.offsetParent) continue;
      const moved = element.getBoundingClientRect().top - top;
      return Math.abs(moved) >= 1 && scrollBy(0, moved);
    }
  };
}

// What to hold on to, the best first. At the very top, the page stays there unless something is being typed.
function inView(focused) {
  const top = document.querySelector(".top").offsetHeight;
  const shows = (element) => {
    const box = element.getBoundingClientRect();
    return box.bottom > top && box.top < innerHeight;
  };
  const typed = focused.closest(".composer") && shows(focused) ? [focused] : [];
  const file = scrollY > 0 && files().find(shows);
  return file ? [...typed, ...linesOf(file).filter(shows).slice(0, MOST_ANCHORS), file] : typed;
}

// A line is made anew each time its file is fetched, and is then found by its text.
function finder(element) {
  if (!element.matches(".ln")) return () => (element.isConnected ? element : null);
  const file = element.closest(".file");
  const place = placeOf(element);
  const rank = linesLike(file, { ...place, line: 0 });
  return () => {
    if (element.isConnected) return element;
    const alike = linesLike(file, { ...place, line: 0 });
    return alike.length === rank.length ? alike[rank.indexOf(element)] : null;
  };
}
