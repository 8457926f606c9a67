// What the browser keeps, which outlives the server. Each move and each result of a review is a
// row of its own, so tabs add to a game without overwriting each other. Only `forget` removes any.

const KEYS = { games: ["game"], nodes: ["game", "key"], results: ["game", "by", "position"] };
const STORES = Object.keys(KEYS);
const tabs = new BroadcastChannel("pyramid-envs");
let database = null;

/** `listener` gets the `{ game, rows }` that another tab has kept, and no `rows` if it forgot them. */
export const onOtherTabs = (listener) => (tabs.onmessage = ({ data }) => listener(data));

/** `rows` has a list for each store. */
export async function keep(game, rows) {
  await inEachStore("readwrite", (store) => {
    for (const row of rows[store.name]) store.put({ ...row, game });
  });
  tabs.postMessage({ game, rows });
}

export const rowsOf = (game) => inEachStore("readonly", (store) => store.getAll(within(game)));

export async function forget(game) {
  await inEachStore("readwrite", (store) => store.delete(within(game)));
  tabs.postMessage({ game });
}

/** The latest first. */
export async function keptGames() {
  const { games } = await inEachStore("readonly", (store) => store.getAll(), ["games"]);
  return games.sort((a, b) => b.bookmark.time - a.bookmark.time);
}

const within = (game) => IDBKeyRange.bound([game], [game, []]);

/** In one transaction. It gives the result of each request that `use(store)` returns. */
async function inEachStore(mode, use, names = STORES) {
  database ??= connect();
  const transaction = (await database).transaction(names, mode);
  const requests = names.map((name) => use(transaction.objectStore(name)));
  await new Promise((succeed, fail) => {
    transaction.oncomplete = succeed;
    transaction.onabort = () => fail(transaction.error);
  });
  return Object.fromEntries(names.map((name, index) => [name, requests[index]?.result]));
}

async function connect() {
  const request = indexedDB.open("pyramid-envs games", 1);
  request.onupgradeneeded = () =>
    STORES.forEach((name) => request.result.createObjectStore(name, { keyPath: KEYS[name] }));
  const connection = await outcome(request);
  connection.onversionchange = () => connection.close(); // or a later release could not upgrade it
  return connection;
}

export const outcome = (request) =>
  new Promise((succeed, fail) => {
    request.onsuccess = () => succeed(request.result);
    request.onerror = () => fail(request.error);
  });
