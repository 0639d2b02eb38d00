/**
 * One worker in one stage: leases pages, keeps their drafts, and sends them until they are saved.
 *
 * A stage's module exports `preload(page)` and a class `View`, which is given
 * `{root, page, work, signal, changed, submit, report, toast}`. It keeps its state in the plain object
 * `work`, calls `changed()` after each edit and `submit(answers)` at the end, and offers
 * `onKey(event)` and `goTo(position)`. `signal` aborts when the page is taken down.
 */

import { pause } from "../common/dom.js";
import { Refused, Unreachable } from "./api.js";
import { Debrief } from "./debrief.js";
import { askForReport } from "./report.js";

const RENEW_MS = 40_000;
const LOOK_FOR_WORK_MS = 3000;
const MAX_RETRY_MS = 8000;

export class Session {
  view = null;

  #draft = null;
  #next = null;
  #isClosed = false;
  #isSaved = false;
  #wasActive = false;
  #pageLife = new AbortController();
  #renewals = setInterval(() => this.#renew(), RENEW_MS);

  constructor({ stage, module, api, drafts, shell, consent, task }) {
    Object.assign(this, { stage, module, api, drafts, shell, consent, task });
  }

  start() {
    return this.#reportingRefusals(() => this.#showNextPage());
  }

  /** Whether a finished page has yet to reach the server. */
  get isSending() {
    return Boolean(this.#draft?.sending) && !this.#isSaved;
  }

  /** Any input from the worker. The first on a page prefetches the next one. */
  noteActivity() {
    this.#wasActive = true;
    if (this.#draft?.page.kind !== "work" || this.#next) return;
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
    const page = this.#draft?.page;
    if (page && this.#isSaved) this.drafts.discard(page);
    else if (page && !this.#draft.isStarted && !this.drafts.of(page)?.isStarted) {
      this.drafts.discard(page);
      released.push(release(page));
    }
    return Promise.all(released);
  }

  async #isWorthResuming(draft) {
    if (draft.sending) return true;
    const forgotten = (error) => (error.status === 404 ? "unknown" : Promise.reject(error));
    const state = await this.#untilAnswered(() => this.api.renew(draft.page).catch(forgotten));
    // Late work is still taken, but an untouched page is better leased afresh.
    return state === "leased" || (state === "lapsed" && draft.isStarted);
  }

  async #showNextPage() {
    this.#pageLife.abort();
    if (this.#draft) this.drafts.discard(this.#draft.page);
    this.#draft = this.#next = this.view = null;
    for (const stored of this.drafts.ofStage(this.stage)) {
      if (await this.#isWorthResuming(stored)) return this.#show(stored);
      if (!this.#isClosed) this.drafts.discard(stored.page);
    }
    while (!this.#isClosed) {
      // The server returns the prefetched page if its lease is still live.
      const page = await this.#untilAnswered(() => this.#lease());
      const isOver = this.task && (await this.#untilAnswered(() => this.task.refresh()));
      if (isOver) return this.task.showEnd(this.shell.clearStage());
      if (page) return this.#show({ page, work: {}, isStarted: false, sending: null });
      if (!this.#isClosed) this.shell.showIdle();
      await pause(LOOK_FOR_WORK_MS);
    }
  }

  async #lease() {
    try {
      return await this.api.lease(this.stage);
    } catch (error) {
      if (error.status !== 403 || (await this.api.consent()).is_accepted) throw error;
      await this.consent.require();
      return this.#lease();
    }
  }

  #show(draft) {
    if (this.#isClosed) return;
    this.#draft = draft;
    this.#isSaved = false;
    this.#pageLife = new AbortController();
    this.view = new this.module.View({
      root: this.shell.clearStage(draft.page),
      page: draft.page,
      work: draft.work,
      signal: this.#pageLife.signal,
      changed: ({ byWorker = true } = {}) => this.#keep(draft, byWorker),
      submit: (answers) => draft.sending || this.#send(draft, answers),
      report: (position) => this.#report(draft.page, position),
      toast: (text) => this.shell.toast(text),
    });
    if (draft.sending) this.#send(draft, draft.sending);
    else if (draft.isStarted) this.#keep(draft, true);
  }

  #keep(draft, byWorker) {
    if (draft !== this.#draft || this.#isClosed) return;
    draft.isStarted ||= byWorker;
    const isKept = this.drafts.keep(draft);
    if (byWorker) this.shell.showSaveState(isKept ? "draft" : "volatile");
  }

  #send(draft, answers) {
    draft.sending = answers;
    this.#keep(draft, true);
    this.shell.showSaveState("sending");
    return this.#reportingRefusals(async () => {
      let receipt = null;
      try {
        receipt = await this.#untilAnswered(() => this.api.submit(draft.page, answers));
      } catch (error) {
        if (error.status === 400) return this.#reopen(draft, error);
        // Work from after a withdrawal must not be sent later.
        if (error.status === 403) this.drafts.discard(draft.page);
        if (error.status !== 409) throw error;
        this.shell.toast(error.message);
      }
      if (this.#isClosed) return;
      this.#isSaved = true;
      this.shell.showSaveState(receipt ? "saved" : "superseded");
      if (receipt?.notice) await this.#debrief(draft.page, receipt);
      await this.#next;
      if (!this.#isClosed) await this.#showNextPage();
    });
  }

  // The draft is still stored as being sent, so a reload gets the same receipt and shows this again.
  #debrief(page, receipt) {
    this.#pageLife.abort();
    this.view = new Debrief(this.shell.clearStage(), page, receipt);
    return this.view.done;
  }

  /** Resolves to whether the image was reported. */
  async #report(page, position) {
    const text = await askForReport();
    if (text === null) return false;
    try {
      await this.api.report(page, position, text);
    } catch {
      this.shell.toast("The report could not be sent. Please try again.");
      return false;
    }
    this.shell.toast(
      "Thank you. The researchers will see this, and you will not be given that image again.",
    );
    return true;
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
      this.#draft = this.view = null;
      this.shell.showRefusal(error.message);
    }
  }
}
