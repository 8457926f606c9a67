// What the browser keeps, which outlives the server: games, their reviews, and the last settings.
// Where storage is switched off or full, the page goes on without it.

const GAMES = "pyramid-envs games 1";
const MOST_UNDER_WAY = 100;
const MOST_OTHERS = 20;

function read(key) {
  try {
    return JSON.parse(localStorage.getItem(key));
  } catch {
    return null;
  }
}

function write(key, value) {
  try {
    localStorage.setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

export const recall = (name) => read(`pyramid-envs ${name} 1`);
export const remember = (name, value) => write(`pyramid-envs ${name} 1`, value);

/** The latest first. `playing` says that it is unfinished, and that no file holds it. */
export const shelved = () => read(GAMES) ?? [];

/** A game under way never gives way to one that is finished, or that was only opened. */
export function shelve(game) {
  const games = [game, ...shelved().filter(({ id }) => id !== game.id)];
  const kept = [
    ...games.filter(({ playing }) => playing).slice(0, MOST_UNDER_WAY),
    ...games.filter(({ playing }) => !playing).slice(0, MOST_OTHERS),
  ];
  const inOrder = () => games.filter((each) => kept.includes(each));
  while (kept.length && !write(GAMES, inOrder())) kept.pop();
  for (const gone of games) if (!kept.includes(gone)) withReviews((all) => all.delete(gone.id));
}

// Reviews are too large for localStorage.

export const keptReviews = (id) => withReviews((all) => all.get(id));
export const keepReviews = (id, reviews) => withReviews((all) => all.put(reviews, id));

let database = null;

async function withReviews(use) {
  try {
    database ??= outcome(
      Object.assign(indexedDB.open("pyramid-envs", 1), {
        onupgradeneeded: ({ target }) => target.result.createObjectStore("reviews"),
      }),
    );
    const transaction = (await database).transaction("reviews", "readwrite");
    return await outcome(use(transaction.objectStore("reviews")));
  } catch {
    return undefined;
  }
}

const outcome = (request) =>
  new Promise((succeed, fail) => {
    request.onsuccess = () => succeed(request.result);
    request.onerror = () => fail(request.error);
  });
