// The browser's own copies of the latest games, which outlive the server.

const KEY = "pyramid-envs games 1";
const MOST = 20;

/** The latest first, each as `{ id, title, playing, record }`. */
export function shelved() {
  try {
    return JSON.parse(localStorage.getItem(KEY)) ?? [];
  } catch {
    return []; // storage is switched off
  }
}

export function shelve(game) {
  const games = [game, ...shelved().filter(({ id }) => id !== game.id)].slice(0, MOST);
  for (; games.length; games.pop()) {
    try {
      return localStorage.setItem(KEY, JSON.stringify(games));
    } catch {
      // No room: the oldest game gives way.
    }
  }
}
