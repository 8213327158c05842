// Runs a task at once when asked, but never twice at a time, and at a steady pace once a burst goes on.

const BURST = 6;
const GAP_MS = 400;
const HIDDEN_GAP_MS = 5000;
const REST_PER_WORK = 4; // a page that is slow to fetch is fetched less often

export class Pacer {
  #task;
  #running = false;
  #timer;
  #took = 0;
  // Urgent requests have their own allowance, so that busy agents can't delay a plan that needs a person.
  #urgent = { asked: false, freeAt: 0 };
  #routine = { asked: false, freeAt: 0 };

  constructor(task) {
    this.#task = task;
    document.addEventListener("visibilitychange", () => {
      if (document.hidden) return;
      this.#urgent.freeAt = this.#routine.freeAt = 0;
      this.#runWhenDue();
    });
  }

  ask(urgent) {
    (urgent ? this.#urgent : this.#routine).asked = true;
    this.#runWhenDue();
  }

  async #runWhenDue() {
    clearTimeout(this.#timer);
    const [lane] = [this.#urgent, this.#routine].filter((one) => one.asked).sort((a, b) => a.freeAt - b.freeAt);
    if (this.#running || !lane) return;
    const now = performance.now();
    const wait = lane.freeAt - BURST * GAP_MS - now;
    if (wait > 0) {
      this.#timer = setTimeout(() => this.#runWhenDue(), wait);
      return;
    }
    lane.freeAt = Math.max(lane.freeAt, now) + Math.max(document.hidden ? HIDDEN_GAP_MS : GAP_MS, this.#took * REST_PER_WORK);
    this.#urgent.asked = this.#routine.asked = false;
    this.#running = true;
    await this.#task();
    this.#took = Math.min(performance.now() - now, 2000);
    this.#running = false;
    this.#runWhenDue();
  }
}
