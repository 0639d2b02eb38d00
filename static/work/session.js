/**
 * One worker in one stage: leases pages, keeps their drafts, and sends them until they are saved.
 *
 * A stage's module exports `preload(page)` and a class `View`, which is given
 * `{root, page, work, signal, changed, submit, toast}`. It keeps all its state in the plain object
 * `work`, calls `changed()` after each edit and `submit(answers)` at the end, and offers
 * `onKey(event)` and `goTo(position)`. `signal` aborts when the page is taken down.
 */

import { pause } from "../common/dom.js";
import { Refused, Unreachable } from "./api.js";

const RENEW_MS = 40_000;
const LOOK_FOR_WORK_MS = 3000;
const MAX_RETRY_MS = 8000;

export class Session {
  view = null;

  // {page, work, isStarted, sending}: all that is needed to carry on after a reload.
  #draft = null;
  #next = null;
  #isClosed = false;
  #wasActive = false;
  #pageLife = new AbortController();
  #renewals = setInterval(() => this.#renew(), RENEW_MS);

  constructor({ stage, module, api, drafts, shell }) {
    Object.assign(this, { stage, module, api, drafts, shell });
  }

  start() {
    return this.#reportingRefusals(async () => {
      const stored = this.drafts.read(this.stage);
      if (stored && (await this.#isWorthResuming(stored))) this.#show(stored);
      else await this.#showNextPage();
    });
  }

  /** Any input from the worker. The first on a page prefetches the next one. */
  noteActivity() {
    this.#wasActive = true;
    if (!this.#draft || this.#next) return;
    this.#next = this.api.lease(this.stage, this.#draft.page.id).catch(() => null);
    this.#next.then((page) => page && this.module.preload(page));
  }

  /** Gives back the slots of pages that hold no work. */
  close() {
    this.#isClosed = true;
    clearInterval(this.#renewals);
    this.#pageLife.abort();
    const release = (page) => page && this.api.release(page).catch(() => null);
    const released = [this.#next?.then(release)];
    if (this.#draft && !this.#draft.isStarted) {
      this.drafts.write(this.stage, null);
      released.push(release(this.#draft.page));
    }
    return Promise.all(released);
  }

  async #isWorthResuming(draft) {
    if (draft.sending) return true;
    const state = await this.#untilAnswered(() => this.api.renew(draft.page));
    // Late work is still taken, but an untouched page is better leased afresh.
    return state === "leased" || (state === "lapsed" && draft.isStarted);
  }

  async #showNextPage() {
    this.#pageLife.abort();
    this.#draft = this.#next = this.view = null;
    this.drafts.write(this.stage, null);
    while (!this.#isClosed) {
      // The server returns the prefetched page if its lease is still live.
      const page = await this.#untilAnswered(() => this.api.lease(this.stage));
      if (page) return this.#show({ page, work: {}, isStarted: false, sending: null });
      if (!this.#isClosed) this.shell.showIdle();
      await pause(LOOK_FOR_WORK_MS);
    }
  }

  #show(draft) {
    if (this.#isClosed) return;
    this.#draft = draft;
    this.#pageLife = new AbortController();
    this.drafts.write(this.stage, draft);
    this.view = new this.module.View({
      root: this.shell.clearStage(),
      page: draft.page,
      work: draft.work,
      signal: this.#pageLife.signal,
      changed: ({ byWorker = true } = {}) => this.#keep(draft, byWorker),
      submit: (answers) => draft.sending || this.#send(draft, answers),
      toast: (text) => this.shell.toast(text),
    });
    if (draft.sending) this.#send(draft, draft.sending);
    else if (draft.isStarted) this.#keep(draft, true);
  }

  #keep(draft, byWorker) {
    if (draft !== this.#draft || this.#isClosed) return;
    draft.isStarted ||= byWorker;
    const isKept = this.drafts.write(this.stage, draft);
    if (byWorker) this.shell.showSaveState(isKept ? "draft" : "volatile");
  }

  #send(draft, answers) {
    draft.sending = answers;
    this.#keep(draft, true);
    this.shell.showSaveState("sending");
    return this.#reportingRefusals(async () => {
      try {
        await this.#untilAnswered(() => this.api.submit(draft.page, answers));
      } catch (error) {
        if (error.status === 400) return this.#reopen(draft, error);
        if (error.status !== 409) throw error;
        this.shell.toast(error.message);
      }
      if (this.#isClosed) return;
      this.shell.showSaveState("saved");
      await this.#next;
      await this.#showNextPage();
    });
  }

  #reopen(draft, refusal) {
    draft.sending = null;
    this.#keep(draft, true);
    this.shell.toast(`${refusal.message} The rest of your work is kept.`);
    if (refusal.causes.length) this.view.goTo(refusal.causes[0].position);
  }

  async #renew() {
    if (!this.#wasActive || !this.#draft) return;
    this.#wasActive = false;
    for (const page of [this.#draft.page, await this.#next]) {
      // A missed renewal costs little: a lapsed page is still accepted.
      if (page) await this.api.renew(page).catch(() => null);
    }
  }

  async #untilAnswered(call) {
    for (let wait = 500; !this.#isClosed; wait = Math.min(wait * 2, MAX_RETRY_MS)) {
      try {
        const reply = await call();
        if (wait > 500) this.shell.showSaveState("online");
        return reply;
      } catch (error) {
        if (!(error instanceof Unreachable)) throw error;
        this.shell.showSaveState(this.#draft?.sending ? "unsent" : "unreachable");
        await pause(wait);
      }
    }
    return null;
  }

  async #reportingRefusals(action) {
    try {
      await action();
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      if (this.#isClosed) return;
      // The server no longer knows this page, so its draft can never be sent.
      if (error.status === 404) return this.#reportingRefusals(() => this.#showNextPage());
      this.#pageLife.abort();
      this.view = null;
      this.shell.showRefusal(error.message);
    }
  }
}
