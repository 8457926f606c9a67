// Asking the server.

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export const [LOST, UNKNOWN, STALE] = [0, 404, 409];

export async function ask(method, path, { query = {}, body, signal } = {}) {
  let response, answer;
  try {
    response = await fetch(`/api/${path}?${new URLSearchParams(query)}`, { method, body, signal });
    answer = await response.text();
  } catch (error) {
    if (signal?.aborted) throw error;
    throw new Refusal(
      "The server does not answer. Your game is kept in this browser, and Save still works. " +
        `Start the server again with --port ${location.port}, then try again.`,
      LOST,
    );
  }
  if (!response.ok) throw new Refusal(answer, response.status);
  return JSON.parse(answer);
}
