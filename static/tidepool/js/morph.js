// The "morph" swap: it changes only what differs, so focus, selection, scroll and typed text stay as they are.
//
//   data-keep    on new markup: leave the element that is already there alone
//   data-roams   on new markup: the element may have been moved, so update it wherever it is, or remove it from there
//   data-client  on the page: a script put it there, and the server knows nothing of it

htmx.defineExtension("morph", {
  handleSwap(style, target, fragment) {
    if (style !== "morph") return false;
    document.dispatchEvent(new Event("tidepool:updating"));
    const focused = document.activeElement;
    const scrollBack = noteScroll();
    for (const next of [...fragment.children]) {
      const current = document.getElementById(next.id);
      if (!current) continue;
      removeLostRoamers(current, next);
      morph(current, next);
    }
    scrollBack();
    // An element that moves to another list is made anew.
    if (focused?.id && document.activeElement !== focused) {
      document.getElementById(focused.id)?.focus({ preventScroll: true });
    }
    document.dispatchEvent(new Event("tidepool:updated"));
    return [target];
  },
});

// Most browsers hold the text still by themselves when something grows above it.
function noteScroll() {
  if (CSS.supports("overflow-anchor", "auto") || !scrollY) return () => {};
  const anchor = document.elementFromPoint(innerWidth / 3, innerHeight / 3);
  const top = anchor?.getBoundingClientRect().top;
  return () => anchor?.isConnected && scrollBy(0, anchor.getBoundingClientRect().top - top);
}

function removeLostRoamers(current, next) {
  const wanted = new Set([...next.querySelectorAll("[data-roams]")].map(({ id }) => id));
  for (const roamer of current.querySelectorAll("[data-roams]")) if (!wanted.has(roamer.id)) roamer.remove();
}

function morph(current, next) {
  if (current.nodeType !== Node.ELEMENT_NODE) {
    if (current.nodeValue !== next.nodeValue) current.nodeValue = next.nodeValue;
  } else if (!next.hasAttribute("data-keep") && !current.isEqualNode(next)) {
    copyAttributes(current, next);
    if (current.localName !== "textarea") morphChildren(current, next);
  }
}

function copyAttributes(current, next) {
  for (const name of current.getAttributeNames()) {
    if (!next.hasAttribute(name) && name !== "open") current.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) {
    if (current.getAttribute(name) !== value) current.setAttribute(name, value);
  }
}

function morphChildren(parent, nextParent) {
  const spare = new Map();
  for (const node of [...parent.childNodes].reverse()) {
    if (isAddedByScript(node)) continue;
    if (!spare.has(kind(node))) spare.set(kind(node), []);
    spare.get(kind(node)).push(node);
  }
  const wanted = [];
  for (const next of [...nextParent.childNodes]) {
    const current = spare.get(kind(next))?.pop();
    const roamer = !current && next.hasAttribute?.("data-roams") && document.getElementById(next.id);
    if (current || roamer) morph(current || roamer, next);
    if (!roamer) wanted.push(current ?? next);
  }
  for (const node of [...spare.values()].flat()) if (!holdsTypedText(node)) node.remove();
  arrange(parent, wanted);
}

// Moving a node takes focus and selection from it, so white space is moved instead of elements.
function arrange(parent, wanted) {
  let place = parent.firstChild;
  for (const node of wanted) {
    const stays = node.parentNode === parent && !isBlank(node);
    while (place && (isAddedByScript(place) ? stays || place.nextSibling : stays && isBlank(place))) place = place.nextSibling;
    if (node === place) place = place.nextSibling;
    else parent.insertBefore(node, place);
  }
}

const kind = (node) => (node.id ? `#${node.id}` : `${node.nodeName}.${node.classList?.[0] ?? isBlank(node)}`);
const isAddedByScript = (node) => node.hasAttribute?.("data-client");
const holdsTypedText = (node) => node.querySelector?.(":scope > textarea")?.value;
const isBlank = (node) => node.nodeType === Node.TEXT_NODE && !node.nodeValue.trim();
