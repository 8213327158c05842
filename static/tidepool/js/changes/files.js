// Finding files and lines on the page.

export const page = document.getElementById("changes");
export const files = () => [...document.querySelectorAll("#changes .file")];
export const linesOf = (file) => [...file.querySelectorAll(".ln")];
export const isFolded = (file) => file.querySelector("[data-folds]").getAttribute("aria-expanded") === "false";
const sideOf = (line) => (line.classList.contains("removed") ? "old" : "new");

// The lines on one side of a file that have the text with this fingerprint, the nearest to that number first.
export function linesLike(file, { print, side, line }) {
  const distance = (one) => Math.abs(one.dataset.line - line);
  const alike = [...file.querySelectorAll(`.ln[data-print="${CSS.escape(print)}"]`)];
  return alike.filter((one) => sideOf(one) === side).sort((a, b) => distance(a) - distance(b));
}

export function placeOf(line) {
  return { print: line.dataset.print, side: sideOf(line), line: Number(line.dataset.line) };
}
