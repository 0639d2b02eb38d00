/**
 * Keeps a press that was meant for the last step from saving the page.
 *
 * After the worker goes on, by "next" or by "skip", that same action saves nothing until they have
 * paused or changed an answer. Emits "change", and "refused" when it has stopped a press.
 */

const PAUSE_MS = 2000;

class Hold extends EventTarget {
  #action = null;
  #until = 0;
  #timer = null;

  isOn(action) {
    return this.#action === action;
  }

  start(action, milliseconds = PAUSE_MS) {
    const now = performance.now();
    this.#until = Math.max(now + milliseconds, this.isOn(action) ? this.#until : 0);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.release(), this.#until - now);
    this.#set(action);
  }

  /** For a press that cannot be taken back. Refused or not, the pause starts again. */
  allows(action) {
    const isHeldOver = this.isOn(action);
    this.start(action);
    if (isHeldOver) this.dispatchEvent(new Event("refused"));
    return !isHeldOver;
  }

  release() {
    this.#set(null);
  }

  #set(action) {
    if (action === this.#action) return;
    this.#action = action;
    this.dispatchEvent(new Event("change"));
  }
}

export const hold = new Hold();
