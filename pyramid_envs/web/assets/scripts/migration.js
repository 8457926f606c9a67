// Releases up to 0.3 kept a list of records in localStorage, and their reviews in a database.

import { Game } from "./game.js";
import { recall, remember } from "./settings.js";
import { outcome } from "./storage.js";

const DATABASE = "pyramid-envs";

/** Each game keeps its address and its dice. The old copies go only when all are safely kept. */
export async function migrate() {
  const entries = recall("games");
  if (!entries) return;
  const reviews = await oldReviews().catch(() => new Map());
  const games = [];
  for (const entry of entries) games.push(await migrated(entry, reviews).catch(() => null));
  if (!games.every((game) => game?.isKept)) return;
  remember("games", null);
  indexedDB.deleteDatabase(DATABASE);
}

async function migrated({ id, parent, record, title, players, standing, time }, reviews) {
  const { game, head } = await Game.from(record, id, id.split("~")[0]);
  const nodes = game.tree.pathTo(head);
  // A game used its parent's reviews until it had its own, as far as they were about its moves.
  for (const [by, { notes }] of (reviews.get(id) ?? reviews.get(parent?.game))?.reviews ?? [])
    for (const note of notes) {
      const node = nodes[note.number];
      if (note.number && node?.move !== note.played) break;
      game.addResult({ by, edition: "", position: node.position, note });
    }
  game.bookmark = {
    address: { game: id, line: head.key },
    title: title ?? record.game,
    players,
    standing,
    at: head.number,
    time: time ?? Date.now(),
  };
  await game.save();
  return game;
}

async function oldReviews() {
  const request = indexedDB.open(DATABASE, 1);
  request.onupgradeneeded = () => request.result.createObjectStore("reviews");
  const database = await outcome(request);
  const store = database.transaction("reviews").objectStore("reviews");
  const [ids, reviews] = await Promise.all([store.getAllKeys(), store.getAll()].map(outcome));
  database.close();
  return new Map(ids.map((id, index) => [id, reviews[index]]));
}
