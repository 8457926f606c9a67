// Asking the server. Addresses are relative, since a proxy may put the page under any path.

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export const [LOST, UNKNOWN, STALE] = [0, 404, 409];
let port = location.port; // until the server names its own, which a tunnel or a proxy hides

export async function ask(method, path, { query = {}, body, signal } = {}) {
  let response, answer;
  try {
    response = await fetch(`api/${path}?${new URLSearchParams(query)}`, { method, body, signal });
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
  const answer = await ask("GET", "catalogue");
  port = answer.port;
  return answer;
}

/** A record's options, the bots that can play and review it, and why any of `players` cannot. */
export function lookInto(record, players, signal) {
  const body = JSON.stringify({ ...record, players: undefined, moves: [] });
  return ask("POST", "setup", { query: players.map((name) => ["bot", name]), body, signal });
}
