/** Asks the site what outline some clicks would give. */

import { post } from "./deciding.js";

/**
 * Resolves to the reply, with a `state` as a worker's has, and a `detail` unless that is "ready".
 * It never has the site wait for the model, which would hold one of the site's threads.
 */
export async function previewOutline(image, body) {
  const { status, reply } = await post(`${image}/outline-preview`, { ...body, wait: false });
  const failure = reply.is_passing ? "later" : "unavailable";
  return { ...reply, state: status === 200 ? "ready" : failure };
}
