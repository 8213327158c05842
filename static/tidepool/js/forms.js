// Handles the answer to a form that htmx sent. A refusal is explained beside it, and all that was typed stays.

const UNREACHABLE = "Tidepool didn’t answer, so this may not have gone through. What you typed is kept: try again.";

const state = () => document.querySelector("[data-state]")?.dataset.state;
let refusedIn = state();

// htmx guesses the button from clicks, and misses one that stands outside its form.
document.addEventListener("htmx:configRequest", ({ detail: { parameters, triggeringEvent } }) => {
  const button = triggeringEvent?.submitter;
  if (button?.name) parameters[button.name] = button.value;
});

document.addEventListener("htmx:afterRequest", ({ detail: { elt, xhr, requestConfig } }) => {
  if (requestConfig.verb !== "post") return;
  const succeeded = xhr.status === 200;
  explain(succeeded ? "" : reasonOf(xhr));
  if (succeeded && elt.matches("[data-resets]")) elt.reset();
});

// A refusal is about the page as it stood, and about what had been typed.
document.addEventListener("tidepool:updated", () => state() !== refusedIn && explain(""));
document.addEventListener("input", () => explain(""));

export function reasonOf(xhr) {
  if (xhr.getResponseHeader("Content-Type")?.startsWith("text/plain")) return xhr.responseText;
  return [400, 413].includes(xhr.status) ? "That is too large to send. Shorten it and try again." : UNREACHABLE;
}

function explain(reason) {
  const refusal = document.getElementById("refusal");
  if (!refusal) return;
  refusedIn = state();
  refusal.hidden = !reason;
  refusal.querySelector("span").textContent = reason;
}

// Safari ends a composition before it sends the Enter that picked the candidate.
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.keyCode === 229 && !event.isComposing && event.target.matches("input")) {
    event.preventDefault();
  }
});
