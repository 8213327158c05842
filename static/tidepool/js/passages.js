// Passages of a plan: from a selection to its quote, and from a quote back to its place.
// A step's passages are looked for in that step; any other, in the text outside the steps.
// In a Markdown plan a `.step` holds only the state and the thread, so its words are ordinary passages.

const NOT_THE_PLAN = ".thread, .unseen, .step";
const SPACE = /\s/g;

export class Text {
  #nodes = [];
  #starts = [];
  #letters = ""; // without white space, which differs between a selection and its markup

  constructor(step) {
    const passages = [...(step ?? document).querySelectorAll("[data-passage]")];
    for (const passage of passages.filter((one) => step || !one.closest(".step"))) {
      const walker = document.createTreeWalker(passage, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT, (node) => {
        if (node.nodeType === Node.TEXT_NODE) return NodeFilter.FILTER_ACCEPT;
        return node.matches(NOT_THE_PLAN) ? NodeFilter.FILTER_REJECT : NodeFilter.FILTER_SKIP;
      });
      while (walker.nextNode()) this.#add(walker.currentNode);
    }
  }

  #add(node) {
    const letters = node.data.replace(SPACE, "");
    if (!letters) return;
    this.#nodes.push(node);
    this.#starts.push(this.#letters.length);
    this.#letters += letters;
  }

  // {quote, occurrence} for the part of a range that lies in this text.
  quote(range) {
    const first = this.#nodes.findIndex((node) => range.intersectsNode(node));
    const last = this.#nodes.findLastIndex((node) => range.intersectsNode(node));
    if (first < 0) return null;
    const from = this.#nodes[first] === range.startContainer ? range.startOffset : 0;
    const parts = this.#nodes.slice(first, last + 1).map((node, index, nodes) => {
      const part = node.data.slice(index ? 0 : from, node === range.endContainer ? range.endOffset : undefined);
      return (index ? gapBetween(nodes[index - 1], node) : "") + part;
    });
    const quote = parts.join("").trim();
    const start = this.#starts[first] + this.#nodes[first].data.slice(0, from).replace(SPACE, "").length;
    return quote ? { quote, occurrence: this.#places(quote).filter((place) => place < start).length } : null;
  }

  // The range of a quote, or null if the text no longer has it.
  find(quote, occurrence) {
    const places = this.#places(quote);
    if (!places.length) return null;
    const start = places[occurrence] ?? places[0];
    const [endNode, endOffset] = this.#locate(start + quote.replace(SPACE, "").length - 1);
    const range = new Range();
    range.setStart(...this.#locate(start));
    range.setEnd(endNode, endOffset + 1);
    return range;
  }

  #places(quote) {
    const letters = quote.replace(SPACE, "");
    const places = [];
    let place = letters ? this.#letters.indexOf(letters) : -1;
    for (; place >= 0; place = this.#letters.indexOf(letters, place + letters.length)) places.push(place);
    return places;
  }

  #locate(place) {
    const index = this.#starts.findLastIndex((start) => start <= place);
    const letters = [...this.#nodes[index].data.matchAll(/\S/g)];
    return [this.#nodes[index], letters[place - this.#starts[index]].index];
  }
}

function gapBetween(before, after) {
  const range = new Range();
  range.setStartAfter(before);
  range.setEndBefore(after);
  const between = range.cloneContents();
  return between.querySelector("br, p, li, div, td, th, pre, h2, h3, h4, h5, h6") ? "\n" : between.textContent;
}

// Where comments on a range go: just after the paragraph, list item or block that it ends in.
export function threadAfter(range) {
  const end = range.endContainer.parentElement;
  const block = end.closest(".md-code, .md-scroll") ?? end.closest(".markdown :is(p, li, h2, h3, h4, h5, h6), [data-passage]");
  const inside = block.localName === "li";
  const existing = inside ? block.querySelector(":scope > .thread") : block.nextElementSibling;
  if (existing?.matches(".thread[data-client]")) return existing;
  const thread = Object.assign(document.createElement("div"), { className: "thread", dir: "ltr" });
  thread.toggleAttribute("data-client");
  if (inside) block.insertBefore(thread, block.querySelector(":scope > :is(ul, ol)"));
  else block.after(thread);
  return thread;
}

// Marks ranges without touching the markup, in browsers that can.
export function highlight(ranges) {
  CSS.highlights?.set("commented", new Highlight(...ranges));
}
