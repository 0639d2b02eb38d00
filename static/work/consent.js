/** The consent text: before the first page, when it changes, and whenever the worker asks. */

import { fill } from "../common/dom.js";

export class Consent {
  #dialog = document.getElementById("consent");

  constructor(api) {
    this.api = api;
  }

  /** Resolves once the current version is accepted. */
  async require() {
    for (
      let state = await this.api.consent();
      !state.is_accepted;
      state = await this.api.consent()
    ) {
      if ((await this.#ask(state)) !== "accept") continue;
      // If the text changed meanwhile this is refused, and the next turn shows the new one.
      await this.api.acceptConsent(state.version).catch(() => null);
    }
  }

  /** Shows it again. Resolves to whether the worker withdrew. */
  async review() {
    if ((await this.#ask(await this.api.consent())) !== "withdraw") return false;
    await this.api.withdraw(this.#dialog.querySelector("[name=remove]").checked);
    return true;
  }

  #ask(state) {
    const dialog = this.#dialog;
    fill(dialog, {
      text: state.text,
      notice: state.notice,
      contact: state.contact,
      version: state.version,
    });
    const flags = { ...state, is_asked: !state.is_accepted };
    for (const part of dialog.querySelectorAll("[data-if]")) part.hidden = !flags[part.dataset.if];
    dialog.returnValue = "";
    dialog.showModal();
    return new Promise((done) =>
      dialog.addEventListener("close", () => done(dialog.returnValue), { once: true }),
    );
  }
}
