// The served page: opening games, and what a person can do with the one that is open.

import { fromAddress, moveInAddress, toAddress } from "./address.js";
import { Adviser } from "./adviser.js";
import { ask, LOST, STALE } from "./api.js";
import { byId, html } from "./dom.js";
import { dismiss, say, wasCancelled, withProgress } from "./notices.js";
import { Picker } from "./picker.js";
import { ServedGame } from "./served-game.js";
import { FIRST_USE, Setup } from "./setup.js";
import { Viewer } from "./viewer.js";

const { games, opening, maxBytes } = await ask("GET", "catalogue");
const viewer = new Viewer({ onShow: offerActions, onError: explain });
const adviser = new Adviser(viewer);
const picker = new Picker((move) => change((game) => game.play(move)));
const setup = new Setup(games, (game) => show(game).catch(explain));

async function show(game, number = Infinity) {
  byId("setup").close();
  byId("download").disabled = false;
  dismiss();
  game.onChange = (kept) => {
    if (game !== viewer.game) return;
    if (kept !== Infinity) adviser.stop();
    viewer.refresh(kept);
  };
  toAddress({ game: game.id });
  await Promise.all([viewer.open(game, number), adviser.meet(game)]);
}

function offerActions({ choices }) {
  const { game, at, last, considered } = viewer;
  const live = game.playing && at === last && !considered;
  picker.offer(live && game.waitsForPerson ? choices : []);
  byId("hint").disabled = choices.length === 0 || considered !== null;
  byId("undo").disabled = !game.canUndo;
  byId("play-on").hidden = live || (at === last && game.turn === null && !considered);
}

/** Change the game, and show its latest position whether or not that worked. */
async function change(how) {
  const { game } = viewer;
  await how(game).then(dismiss, explain);
  if (game === viewer.game) await viewer.jump(Infinity);
}

async function explain(error) {
  if (wasCancelled(error)) return;
  const carryOn = () => (viewer.game ? change((game) => game.sync()) : location.reload());
  if (error.status === STALE) await carryOn();
  say(error.message, error.status === LOST ? carryOn : null);
}

const opened = (work) => withProgress(`Opening the game. ${FIRST_USE}`, work);

async function openRecord(record) {
  await show(await opened((signal) => ServedGame.create(record, false, signal)), 0);
}

async function followAddress() {
  const [id, number] = [fromAddress("game"), moveInAddress(Infinity)];
  if (!id) return opening ? openRecord(JSON.stringify(opening)) : setup.open();
  if (id === viewer.game?.id) return (byId("setup").close(), viewer.jump(number));
  const game = new ServedGame(id);
  await opened((signal) => game.sync(signal));
  await show(game, number);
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

function playOn({ game: { record, playing }, at, considered }) {
  setup.open({ ...record, moves: record.moves.slice(0, considered ? at - 1 : at) }, playing);
}

byId("new-game").onclick = () => setup.open();
byId("upload").onclick = () => byId("file").click();
byId("download").onclick = () => download(viewer.game);
byId("play-on").onclick = () => playOn(viewer);
byId("undo").onclick = () => (viewer.stop(), change((game) => game.undo()));
byId("hint").onclick = () => adviser.hint().catch(explain);
byId("review").onclick = () => adviser.review().catch(explain);
byId("file").onchange = async ({ target }) => {
  const [file] = target.files;
  await upload(file).catch(
    (error) => wasCancelled(error) || say(`Cannot open ${file.name}: ${error.message}`),
  );
  target.value = "";
};
addEventListener("hashchange", () => followAddress().catch(explain));
followAddress().catch(explain);
