// Passages of a plan: from a selection to its quote, and from a quote back to its place.
// A step's passages are looked for in that step; any other, in the text outside the steps.
// In a Markdown plan a `.step` holds only the state and the thread, so its words are ordinary passages.

const NOT_THE_PLAN = ".thread, .unseen, .step";
// White space and markup differ between a selection, the page and the Markdown. places.py leaves out the same.
const IGNORED = /[\s*_`~#>|[\]\\-]/g;
const COMPARED = /[^\s*_`~#>|[\]\\-]/g;

export class Text {
  #nodes = [];
  #starts = [];
  #letters = "";

  static of(step) {
    const passages = [...(step ?? document).querySelectorAll("[data-passage]")];
    return new Text(passages.filter((one) => step || !one.closest(".step")));
  }

  // For a selection that runs from one step into another, or into the text around them.
  static whole() {
    return new Text([...document.querySelectorAll("[data-passage]:not([data-passage] *)")]);
  }

  constructor(roots, without = NOT_THE_PLAN) {
    for (const root of roots) {
      const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT, (node) => {
        if (node.nodeType === Node.TEXT_NODE) return NodeFilter.FILTER_ACCEPT;
        return node.matches(without) ? NodeFilter.FILTER_REJECT : NodeFilter.FILTER_SKIP;
      });
      while (walker.nextNode()) this.#add(walker.currentNode);
    }
  }

  #add(node) {
    if (!node.data.trim()) return;
    const letters = node.data.replace(IGNORED, "");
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
    const start = this.#starts[first] + this.#nodes[first].data.slice(0, from).replace(IGNORED, "").length;
    return quote ? { quote, occurrence: this.#places(quote).filter((place) => place < start).length } : null;
  }

  // The range of a quote, or null if the text no longer has it.
  find(quote, occurrence) {
    const places = this.#places(quote);
    const start = places[occurrence];
    if (start === undefined) return null;
    const [endNode, endOffset] = this.#locate(start + quote.replace(IGNORED, "").length - 1);
    const range = new Range();
    range.setStart(...this.#locate(start));
    range.setEnd(endNode, endOffset + 1);
    return range;
  }

  // The range of a quote that occurs once.
  findOnly(quote) {
    return this.#places(quote).length === 1 ? this.find(quote, 0) : null;
  }

  #places(quote) {
    const letters = quote.replace(IGNORED, "");
    const places = [];
    let place = letters ? this.#letters.indexOf(letters) : -1;
    for (; place >= 0; place = this.#letters.indexOf(letters, place + letters.length)) places.push(place);
    return places;
  }

  #locate(place) {
    const index = this.#starts.findLastIndex((start) => start <= place);
    const letters = [...this.#nodes[index].data.matchAll(COMPARED)];
    return [this.#nodes[index], letters[place - this.#starts[index]].index];
  }
}

// Where a quote is: in its step or else outside the steps, unless it runs over their edge.
export function findQuote(quote, occurrence, step, text = Text.of(step)) {
  return text.find(quote, occurrence) ?? (quote.includes("\n") ? Text.whole().findOnly(quote) : null);
}

function gapBetween(before, after) {
  const range = new Range();
  range.setStartAfter(before);
  range.setEndBefore(after);
  const between = range.cloneContents();
  for (const removed of between.querySelectorAll("del, ins")) removed.remove();
  return between.querySelector("br, p, li, div, td, th, pre, h2, h3, h4, h5, h6") ? "\n" : between.textContent;
}

// Where comments on a range go: just after the paragraph, list item or block that it ends in.
export function threadAfter(range) {
  const end = range.endContainer instanceof Element ? range.endContainer : range.endContainer.parentElement;
  const block = end.closest(".md-code, .md-scroll, .line, .differences [data-compared]") ?? end.closest(".markdown :is(p, li, h2, h3, h4, h5, h6), [data-passage]");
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
