// Asking the server. Addresses are relative, since a proxy may put the page under any path.

import { askForToken, tokenHeaders } from "./token.js";

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export const LOST = 0; // the status of what is worth trying again
const UNAUTHORIZED = 401;
let port = location.port; // until the server names its own, which a tunnel or a proxy hides

/** `record` is what the question is about: an object, or a file. */
export async function ask(what, question = {}) {
  for (let isAgain = false; ; isAgain = true) {
    try {
      return await send(what, question);
    } catch (error) {
      if (error.status !== UNAUTHORIZED) throw error;
    }
    if (!(await askForToken(isAgain))) throw new Refusal("The server needs its token.", LOST);
  }
}

async function send(what, { record, query = {}, signal }) {
  const body = record instanceof Blob ? record : JSON.stringify(record);
  const request = { method: record ? "POST" : "GET", headers: tokenHeaders(), body, signal };
  let response, answer;
  try {
    response = await fetch(`api/${what}?${new URLSearchParams(query)}`, request);
    answer = await response.text();
  } catch (error) {
    if (signal?.aborted) throw error;
  }
  if (answer === undefined || !(response.ok || response.headers.has("X-Pyramid-Envs")))
    throw new Refusal(
      "The server does not answer. Your game is kept in this browser, and Save still works. " +
        `Start the server again with --port ${port}, then try again.`,
      LOST,
    );
  if (!response.ok) throw new Refusal(answer, response.status);
  return JSON.parse(answer);
}

export async function catalogue() {
  const answer = await ask("catalogue");
  port = answer.port;
  return answer;
}

/** A record's options, the bots that can play and review it, and why any of `players` cannot. */
export function lookInto(record, players, signal) {
  const query = players.map((name) => ["bot", name]);
  return ask("setup", { record: { ...record, players: null, moves: [] }, query, signal });
}
