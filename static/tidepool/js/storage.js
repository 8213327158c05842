// What this browser remembers for the person who is signed in. Storage may be full or forbidden; pages work without.

const PREFIX = `tidepool:${document.body.dataset.user}:`;

export function remember(key, value) {
  attempt(() => (value ? localStorage.setItem(PREFIX + key, JSON.stringify(value)) : localStorage.removeItem(PREFIX + key)));
}

export function recall(key) {
  return attempt(() => JSON.parse(localStorage.getItem(PREFIX + key)));
}

export function keysUnder(start) {
  const keys = attempt(() => Object.keys(localStorage)) ?? [];
  return keys.filter((key) => key.startsWith(PREFIX + start)).map((key) => key.slice(PREFIX.length)).sort();
}

export function onChangeElsewhere(listener) {
  addEventListener("storage", ({ key }) => key?.startsWith(PREFIX) && listener(key.slice(PREFIX.length)));
}

function attempt(action) {
  try {
    return action();
  } catch {
    return null;
  }
}
