// Handles the answer to a form that htmx sent. A refusal is explained beside it, and all that was typed stays.

const UNREACHABLE = "Tidepool didn’t answer, so this may not have gone through. What you typed is kept: try again.";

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

function reasonOf(xhr) {
  if (xhr.getResponseHeader("Content-Type")?.startsWith("text/plain")) return xhr.responseText;
  return [400, 413].includes(xhr.status) ? "That is too large to send. Shorten it and try again." : UNREACHABLE;
}

function explain(reason) {
  const refusal = document.getElementById("refusal");
  if (!refusal) return;
  refusal.hidden = !reason;
  refusal.querySelector("span").textContent = reason;
}

// The second click of a double click would land on whichever button has taken the first one's place.
document.addEventListener(
  "click",
  (event) => event.detail > 1 && event.target.closest(".choices, .choice") && event.preventDefault(),
  true,
);

// Safari ends a composition before it sends the Enter that picked the candidate.
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.keyCode === 229 && !event.isComposing && event.target.matches("input")) {
    event.preventDefault();
  }
});
