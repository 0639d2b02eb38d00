/** Keeps unsent work in the browser, so that it survives a reload. */
export class Drafts {
  #prefix;

  constructor(workerKey) {
    this.#prefix = `impasto:${workerKey}:`;
  }

  read(name) {
    try {
      return JSON.parse(localStorage.getItem(this.#prefix + name));
    } catch {
      return null;
    }
  }

  /** Returns false if the browser will not store it, as in some private windows. */
  write(name, value) {
    try {
      if (value === null) localStorage.removeItem(this.#prefix + name);
      else localStorage.setItem(this.#prefix + name, JSON.stringify(value));
      return true;
    } catch {
      return false;
    }
  }
}
