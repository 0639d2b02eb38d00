/** Counts the seconds for which the page was on screen. */
export class Stopwatch {
  #since = performance.now();
  #banked = 0;

  constructor(signal) {
    const onChange = () => {
      if (document.hidden) this.#banked += performance.now() - this.#since;
      this.#since = performance.now();
    };
    document.addEventListener("visibilitychange", onChange, { signal });
  }

  /** The seconds since the last lap. */
  lap() {
    const now = performance.now();
    const milliseconds = this.#banked + (document.hidden ? 0 : now - this.#since);
    [this.#since, this.#banked] = [now, 0];
    return milliseconds / 1000;
  }
}
