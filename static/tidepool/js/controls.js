// Small conveniences: copy buttons, dialogs, the menu, and exact times in the reader's zone.

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-opens]");
  if (opener) document.getElementById(opener.dataset.opens).showModal();
  const copier = target.closest("[data-copies]");
  if (copier) copy(copier);
  if (!target.closest(".menu")) document.querySelector(".menu").open = false;
});

// What opens at the foot of the page's side would be under the decision bar.
document.addEventListener(
  "toggle",
  ({ target }) => target.matches("#cancel [open]") && target.scrollIntoView({ block: "nearest" }),
  true,
);

document.addEventListener("keydown", ({ key }) => {
  if (key === "Escape") document.querySelector(".menu").open = false;
});

document.addEventListener("pointerover", ({ target }) => {
  if (target.localName !== "time") return;
  target.title = new Date(target.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "long" });
});

// Focus alone would leave a comment box under the decision bar, whose height varies, and grows once there is a draft.
export function scrollClearOfBar(box) {
  box.style.scrollMarginBottom = `calc(${document.querySelector(".decision")?.offsetHeight ?? 0}px + 2.5rem)`;
  box.scrollIntoView({ block: "nearest" });
}

// navigator.clipboard exists only on https and localhost.
function copy(button) {
  getSelection().selectAllChildren(button.previousElementSibling);
  button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  setTimeout(() => (button.textContent = "Copy"), 2000);
}
