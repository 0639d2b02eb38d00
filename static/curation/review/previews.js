/** Asks the site what outline some clicks would give. */

import { pause } from "../../common/dom.js";
import { post } from "./deciding.js";

const TRIES_WHILE_BUSY = 20;
const PAUSE_MS = 400;

/** Resolves to the reply, with a `state` of "ready", or of "unavailable" and a `detail`. */
export async function previewOutline(image, body) {
  for (let tries = 1; ; tries += 1) {
    const { status, reply } = await post(`${image}/outline-preview`, body);
    if (!reply.is_passing || tries === TRIES_WHILE_BUSY)
      return { ...reply, state: status === 200 ? "ready" : "unavailable" };
    await pause(PAUSE_MS);
  }
}
