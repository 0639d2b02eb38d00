/**
 * Fetches the outlines of what is being clicked, one at a time. Nothing ever waits for them.
 *
 * "Clicks" are {extreme_points, corrections}, and whatever else tells them apart for the server.
 */

import { pause, svg } from "./dom.js";

export const MAX_CORRECTIONS = 20;
const RETRY_MS = 300;
const REST_AFTER_FAILURE_MS = 10_000;
const REMEMBERED = 300;

export const pauseBeforeRetry = () => pause(RETRY_MS * (0.5 + Math.random()));
export const keyOf = (clicks) => JSON.stringify(clicks);

export class LiveOutlines {
  #replies = new Map();
  #wanted = [];
  #isAsking = false;
  #restsUntil = 0;

  /** `ask(clicks)` resolves to {state, path, seal}, as in the worker API. */
  constructor({ ask, onNews }) {
    Object.assign(this, { ask, onNews });
  }

  /** Whether one of the wanted outlines is on its way. */
  get isComing() {
    return Boolean(this.#missing) && performance.now() >= this.#restsUntil;
  }

  /** These, the most urgent first, take the place of all that were wanted before. */
  want(allClicks) {
    this.#wanted = structuredClone(allClicks);
    if (!this.#isAsking) this.#fetchAll();
  }

  /** {path, seal, isCurrent}: their outline, or meanwhile that of fewer corrections; or null. */
  of(clicks) {
    for (let count = clicks.corrections.length; count >= 0; count -= 1) {
      const earlier = { ...clicks, corrections: clicks.corrections.slice(0, count) };
      const reply = this.#replies.get(keyOf(earlier));
      if (reply) return { ...reply, isCurrent: count === clicks.corrections.length };
    }
    return null;
  }

  get #missing() {
    return this.#wanted.find((clicks) => !this.#replies.has(keyOf(clicks)));
  }

  async #fetchAll() {
    this.#isAsking = true;
    while (this.isComing) {
      const clicks = this.#missing;
      const reply = await this.ask(clicks).catch(() => ({ state: "unavailable" }));
      if (reply.state === "ready") this.#remember(clicks, reply);
      else if (reply.state === "later") await pauseBeforeRetry();
      else this.#restsUntil = performance.now() + REST_AFTER_FAILURE_MS;
      if (reply.state !== "later") this.onNews();
    }
    this.#isAsking = false;
  }

  #remember(clicks, reply) {
    this.#replies.set(keyOf(clicks), reply);
    if (this.#replies.size > REMEMBERED) this.#replies.delete(this.#replies.keys().next().value);
  }
}

/** A click on what the outline covers takes that away, and a click beside it adds. */
export function correctionAt(point, path) {
  const context = document.createElement("canvas").getContext("2d");
  return { point, inside: !context.isPointInPath(new Path2D(path), ...point) };
}

/** In image points. Light dots for what was added, and dark ones for what was taken away. */
export function drawCorrections(corrections) {
  return corrections.flatMap(({ point, inside }) =>
    ["rim", "dot"].map((part) =>
      svg("path", { class: `correction ${part} ${inside ? "adds" : "takes"}`, d: `M${point}h0` }),
    ),
  );
}

export function drawOutline({ path, isCurrent }) {
  const state = isCurrent ? "" : " is-outdated";
  return svg(
    "g",
    { class: `live-outline${state}` },
    svg("path", { class: "rim", d: path }),
    svg("path", { d: path }),
  );
}
