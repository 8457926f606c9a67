// The served page: opening games, and what a person can do with the one that is open.

import { enterAddress, fromAddress, moveInAddress } from "./address.js";
import { Adviser } from "./adviser.js";
import { catalogue, lookInto, LOST, STALE } from "./api.js";
import { byId, html } from "./dom.js";
import { dismiss, FIRST_USE, say, wasCancelled, withProgress } from "./notices.js";
import { Picker } from "./picker.js";
import { PERSON, ServedGame } from "./served-game.js";
import { Setup } from "./setup.js";
import { recall, remember } from "./shelf.js";
import { Viewer } from "./viewer.js";

const { games, opening, maxBytes } = await catalogue();
const viewer = new Viewer({ onShow: offerActions, onPause: showStatus, onError: explain });
const adviser = new Adviser(viewer);
const picker = new Picker((move) => change((game) => game.play(move)));
const setup = new Setup(games, (game) => open(() => game).catch(explain));
let opener = null; // of the game that was last asked for

/** Show the game that `get(signal)` gives: at `number`, or else where it goes on. */
async function open(get, number = null) {
  const work = async (signal) => {
    const game = await get(signal);
    return [game, await lookInto(game.record, game.record.players ?? [], signal)];
  };
  opener?.abort();
  opener = new AbortController();
  const [game, table] = await withProgress(`Opening the game. ${FIRST_USE}`, work, opener);
  enterAddress(game.id);
  byId("setup").close();
  byId("download").disabled = false;
  byId("dock").classList.remove("roomy");
  byId("parent").hidden = !game.parent;
  byId("parent").href = `#${new URLSearchParams(game.parent ?? {})}`;
  dismiss();
  game.isSeated = Boolean(game.players) && Object.keys(table.objections).length === 0;
  game.onChange = (wasCut) => {
    game.shelve();
    if (game !== viewer.game) return;
    if (wasCut) adviser.stop();
    viewer.refresh();
  };
  game.shelve();
  await Promise.all([viewer.open(game, number ?? Infinity), adviser.meet(table)]);
  if (number === null && game.players && !game.isSeated && !game.isOver) playOn(game.record);
}

function offerActions({ choices }) {
  const { game, considered } = viewer;
  picker.offer(viewer.isAtEnd && game.waitsForPerson ? choices : []);
  byId("hint").disabled = choices.length === 0 || considered !== null;
  showStatus();
}

/** Say why nothing is happening, and offer the ways on. */
function showStatus() {
  const { game, isAtEnd, isPlaying } = viewer;
  const atEnd = game.waitsForServer ? "Paused" : game.isSeated || game.isOver ? "" : "Empty seat";
  const status = isPlaying ? "" : isAtEnd ? atEnd : "Earlier position";
  byId("status").textContent = status;
  byId("resume").textContent = isAtEnd ? "Resume" : "Back to the game";
  byId("resume").hidden = !status || game.isOver || !game.isSeated;
  byId("play-on").hidden = !status;
  byId("undo").hidden = !isAtEnd;
  byId("undo").disabled = !isAtEnd || game.undoTo === null;
}

/** Change the game, and show its latest position whether or not that worked. */
async function change(how) {
  const { game } = viewer;
  await how(game).then(dismiss, explain);
  if (game === viewer.game) await viewer.jump(Infinity);
}

/** Moves that are part of a finished game, or of a review, are taken back in a copy. */
function undo({ game, notes }) {
  viewer.stop();
  const isKept = game.isOver || notes.at(-1)?.number > game.undoTo;
  if (isKept) open((signal) => game.undoneCopy(signal)).catch(explain);
  else change(() => game.undo());
}

async function explain(error) {
  if (wasCancelled(error)) return;
  const carryOn = () => (viewer.game ? change((game) => game.sync()) : location.reload());
  if (error.status === STALE) await carryOn();
  say(error.message, error.status === LOST ? carryOn : null);
}

const openRecord = (record) => open((signal) => ServedGame.fromFile(record, signal));

async function followAddress() {
  const [id, number] = [fromAddress("game"), moveInAddress(null)];
  opener?.abort();
  if (viewer.game) viewer.stop();
  if (!id) return opening && !viewer.game ? openRecord(JSON.stringify(opening)) : setup.open();
  if (id === viewer.game?.id) return (byId("setup").close(), viewer.jump(number ?? Infinity));
  await open((signal) => ServedGame.resumed(id, signal), number);
}

async function upload(file) {
  if (file.size > maxBytes)
    throw new Error(`it is larger than the limit of ${maxBytes.toLocaleString("en")} bytes`);
  await openRecord(file);
}

function download({ record }) {
  const href = URL.createObjectURL(
    new Blob([`${JSON.stringify(record, null, 1)}\n`], { type: "application/json" }),
  );
  html("a", { href, download: `${record.game}.json` }).click();
  URL.revokeObjectURL(href);
}

const playOn = (record) => setup.open(record, { game: viewer.game.id, move: viewer.at });

/** Where no person played, one takes the seat that is to move. */
function playOnFromHere({ game: { record, people }, at, considered, frame }) {
  const players = record.players ? [...record.players] : frame.cards.map(() => "heuristic");
  if (!people.length)
    players[
      Math.max(
        frame.cards.findIndex(({ lit }) => lit),
        0,
      )
    ] = PERSON;
  playOn({ ...record, players, moves: record.moves.slice(0, considered ? at - 1 : at) });
}

byId("speed").value = recall("speed") ?? byId("speed").value;
byId("speed").onchange = ({ target }) => remember("speed", target.value);
byId("new-game").onclick = () => setup.open();
byId("upload").onclick = () => byId("file").click();
byId("download").onclick = () => download(viewer.game);
byId("resume").onclick = () => viewer.jump(Infinity);
byId("play-on").onclick = () => playOnFromHere(viewer);
byId("undo").onclick = () => undo(viewer);
byId("hint").onclick = () => adviser.hint().catch(explain);
byId("review").onclick = () => adviser.review().catch(explain);
byId("file").onchange = async ({ target }) => {
  const [file] = target.files;
  await upload(file).catch(
    (error) => wasCancelled(error) || say(`Cannot open ${file.name}: ${error.message}`),
  );
  target.value = "";
};
byId("setup").addEventListener("close", () => {
  if (viewer.game && !fromAddress("game")) enterAddress(viewer.game.id); // after Back, and Cancel
});
addEventListener("hashchange", () => followAddress().catch(explain));
followAddress().catch(explain);
