/**
 * Keeps unsent work in the browser, so that it survives a reload.
 *
 * A draft is {page, work, isStarted, sending}, stored under its page's id, so that tabs on
 * different pages leave each other alone. Some private windows store nothing.
 */
export class Drafts {
  #prefix;

  constructor(workerKey) {
    this.#prefix = `impasto:${workerKey}:`;
  }

  /** Oldest first. */
  ofStage(stage) {
    const keys = attempt(() => Object.keys(localStorage)) ?? [];
    const drafts = keys.filter((key) => key.startsWith(`${this.#prefix}page:`)).map(read);
    return drafts
      .filter((draft) => draft?.page.stage === stage)
      .sort((a, b) => a.page.id - b.page.id);
  }

  of(page) {
    return read(this.#key(page));
  }

  /** Returns whether it was stored. An untouched copy never replaces another tab's work. */
  keep(draft) {
    if (!draft.isStarted && this.of(draft.page)?.isStarted) return false;
    return write(this.#key(draft.page), draft);
  }

  discard(page) {
    attempt(() => localStorage.removeItem(this.#key(page)));
  }

  /** True the first time that it is asked about `name` on this device. */
  isFirstTime(name) {
    const key = `${this.#prefix}seen:${name}`;
    const isFirst = !read(key);
    write(key, true);
    return isFirst;
  }

  #key(page) {
    return `${this.#prefix}page:${page.id}`;
  }
}

const read = (key) => attempt(() => JSON.parse(localStorage.getItem(key)));
const write = (key, value) =>
  attempt(() => localStorage.setItem(key, JSON.stringify(value))) !== null;

function attempt(action) {
  try {
    return action();
  } catch {
    return null;
  }
}
