/** Decides when to renew the page in hand, and when only to ask what has become of it. */

const RENEW_MS = 40_000;
const QUIET_MS = 10_000;

export class LeaseWatch {
  // The wall clock, which goes on while a device sleeps.
  #inputAt = Date.now();
  #renewedAt = Date.now();

  constructor({ renew, look, signal }) {
    Object.assign(this, { renew, look });
    const timer = setInterval(() => this.#tick(), QUIET_MS);
    signal.addEventListener("abort", () => clearInterval(timer));
    document.addEventListener("visibilitychange", () => document.hidden || look(), { signal });
    addEventListener("focus", () => this.#isQuiet && look(), { signal });
  }

  /** Someone who comes back must hear of a lapse before they put more work in. */
  noteInput() {
    const wasQuiet = this.#isQuiet;
    this.#inputAt = Date.now();
    if (wasQuiet) this.#renew();
  }

  get #isQuiet() {
    return Date.now() - this.#inputAt >= QUIET_MS;
  }

  #tick() {
    if (this.#inputAt > this.#renewedAt && Date.now() - this.#renewedAt >= RENEW_MS) this.#renew();
    else if (this.#isQuiet && !document.hidden) this.look();
  }

  #renew() {
    this.#renewedAt = Date.now();
    this.renew();
  }
}
