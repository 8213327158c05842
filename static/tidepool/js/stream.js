// The server's stream of changes. Tells `listener` of {change} and of {state: "live" | "offline" | "signed-out"}.

const SILENCE_MS = 40_000; // the server sends a heartbeat every 15 seconds
const RETRY_MS = 1000;

export class Stream {
  #listener;
  #source;
  #timer;
  state;

  constructor(listener) {
    this.#listener = listener;
  }

  open() {
    this.close();
    const source = (this.#source = new EventSource("/live/"));
    this.#expectSound();
    source.addEventListener("heartbeat", () => this.#expectSound());
    source.addEventListener("change", (event) => {
      this.#expectSound();
      this.#become("live");
      this.#listener({ change: JSON.parse(event.data) });
    });
    source.addEventListener("error", async () => {
      const wasRefused = source.readyState === EventSource.CLOSED;
      this.close();
      const signedOut = wasRefused && (await isSignedOut());
      if (source !== this.#source) return;
      this.#become(signedOut ? "signed-out" : "offline");
      this.#timer = setTimeout(() => this.open(), signedOut ? 10 * RETRY_MS : RETRY_MS * (0.5 + Math.random()));
    });
  }

  close() {
    clearTimeout(this.#timer);
    this.#source?.close();
  }

  #expectSound() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#become("offline");
      this.open();
    }, SILENCE_MS);
  }

  #become(state) {
    if (state !== this.state) this.#listener({ state: (this.state = state) });
  }
}

// EventSource doesn't say why it was refused.
async function isSignedOut() {
  const response = await fetch("/inbox/count/", { headers: { "HX-Request": "true" } }).catch(() => null);
  return response?.status === 401;
}
