// The served page: opening games, and what a person can do with the line that is open.

import { enterAddress, fromAddress, placeInAddress, toAddress } from "./address.js";
import { Adviser } from "./adviser.js";
import { ask, catalogue, LOST } from "./api.js";
import { byId, html } from "./dom.js";
import { Game, randomId } from "./game.js";
import { layOutKeypad } from "./keypad.js";
import { showLibrary } from "./library.js";
import { showLines } from "./line-list.js";
import { Line, PERSON } from "./line.js";
import { migrate } from "./migration.js";
import { dismiss, FIRST_USE, say, wasCancelled, withProgress } from "./notices.js";
import { Picker } from "./picker.js";
import { recall, remember } from "./settings.js";
import { Setup } from "./setup.js";
import { digest } from "./tree.js";
import { Viewer } from "./viewer.js";

const resume = () => viewer.jump(Infinity);
const viewer = new Viewer({
  onShow: offerActions,
  onPause: showStatus,
  onError: (error) => explain(error, resume),
});
const adviser = new Adviser(viewer);
const picker = new Picker(play);
let served = null; // the catalogue
let setup = null;
let opener = null; // of the line that is being opened

/** Show the `{ game, head }` that `find(signal)` gives: as the address says, or at its end. */
async function open(find, { isInAddress = false } = {}) {
  opener?.abort();
  const controller = (opener = new AbortController());
  const work = async (signal) => Line.open(await find(signal), signal);
  const line = await withProgress(`Opening the game. ${FIRST_USE}`, work, controller).finally(
    () => {
      if (opener === controller) opener = null;
    },
  );
  const isSameGame = line.game === viewer.line?.game;
  if (!isInAddress) enterAddress(line.address);
  adviser.meet(line, fromAddress("by") ?? (isSameGame ? adviser.reviewer : null));
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  dismiss();
  line.onGrow = () => line === viewer.line && (viewer.refresh(), showGame());
  line.game.onChange = () => line === viewer.line && showGame();
  const place = placeInAddress(Infinity);
  layOutKeypad(line.keypad);
  viewer.open(line);
  showGame();
  await viewer.jump(...place);
  if (place[0] === Infinity && line.players && !line.isSeated && !line.isOver)
    playOn(line.record.players, viewer.last);
}

function showGame() {
  showLines(viewer.line);
  adviser.show();
  byId("download").disabled = !viewer.line.whole;
  byId("download").title = viewer.line.whole
    ? "Download the record of the line in view"
    : "A record holds every secret, so it can be saved only once the game is over";
  byId("unkept").hidden = viewer.line.game.isKept;
}

function offerActions({ choices, curtain }) {
  const { line, at, considered, isAtEnd } = viewer;
  byId("reveal").hidden = curtain === undefined || !isAtEnd || !line.isSeated;
  byId("reveal").textContent = `I am p${curtain}, and nobody else is looking`;
  picker.offer(isAtEnd && line.waitsForPerson ? choices : [], line.keypad);
  byId("hint").disabled = choices.length === 0 || considered !== null;
  byId("undo").disabled = line.beforeDecision(at) < 0;
  showStatus();
  // At the end the address names no move, so that a reload carries on.
  const place = { move: isAtEnd ? null : at, instead: considered };
  if (!opener) toAddress({ ...line.address, by: adviser.reviewer, ...place });
}

/** Say why nothing is happening, and offer the ways on. */
function showStatus() {
  const { line, isAtEnd, isPlaying } = viewer;
  const atEnd = line.waitsForServer ? "Paused" : line.isSeated || line.isOver ? "" : "Empty seat";
  const status = isPlaying ? "" : isAtEnd ? atEnd : "Earlier position";
  byId("status").textContent = status;
  byId("resume").textContent = isAtEnd ? "Resume" : "Back to the game";
  byId("resume").hidden = !status || line.isOver || !line.isSeated;
  byId("play-on").hidden = !status;
}

function play(move) {
  const { line } = viewer;
  const { head } = line;
  attempt(async () => {
    try {
      if (line.head === head) await line.play(move);
      dismiss();
    } finally {
      if (line === viewer.line) await resume();
    }
  });
}

function undo({ line, at }) {
  const { game, setup } = line;
  if (!opener)
    attempt(() => open(() => ({ game, setup, head: line.rewound(line.beforeDecision(at)) })));
}

function playOn(players, number) {
  const { game, record, nodes } = viewer.line;
  const branch = (seated) => ({
    game,
    head: game.tree.addSeating(nodes[number], seated, randomId()),
  });
  setup.playOn({ ...record, players }, number, game.id, (seated) =>
    attempt(() => open(() => branch(seated))),
  );
}

/** Where no person played, one takes the seat that is to move. */
function playOnFromHere({ line: { record, people }, at, considered, frame: { cards } }) {
  const mover = Math.max(
    cards.findIndex(({ lit }) => lit),
    0,
  );
  const players = cards.map((_, seat) =>
    seat === mover && !people.length ? PERSON : (record.players?.[seat] ?? "heuristic"),
  );
  playOn(players, considered ? at - 1 : at);
}

/** A record that is opened again is the game that it was before, with its lines and reviews. */
function openRecord(given) {
  return open(async (signal) => {
    const { record } = await ask("line", { record: given, signal });
    return Game.from(record, digest(record));
  });
}

async function inAddress() {
  const game = await Game.load(fromAddress("game"));
  if (!game.blank) throw new Error("This browser does not have that game. Open its saved file.");
  const { tree, bookmark } = game;
  const given = { line: fromAddress("line"), upto: fromAddress("upto") };
  const { line, upto } = given.line || given.upto ? given : bookmark.address;
  return { game, head: tree.nodes.get(upto) ?? tree.endOf(tree.nodes.get(line) ?? tree.root) };
}

async function followAddress() {
  if (fromAddress("game")) return open(inAddress, { isInAddress: true });
  opener?.abort();
  if (viewer.line) viewer.stop();
  return served.opening && !viewer.line ? openRecord(served.opening) : setup.newGame();
}

async function upload(file) {
  if (file.size > served.maxBytes)
    throw new Error(`it is larger than the limit of ${served.maxBytes.toLocaleString("en")} bytes`);
  await openRecord(file);
}

function download({ whole: record }) {
  const href = URL.createObjectURL(
    new Blob([`${JSON.stringify(record, null, 1)}\n`], { type: "application/json" }),
  );
  html("a", { href, download: `${record.game}.json` }).click();
  URL.revokeObjectURL(href);
}

const attempt = (action) => action().catch((error) => explain(error, () => attempt(action)));

function explain(error, retry) {
  if (viewer.line) showLines(viewer.line); // in case another was chosen, and did not open
  if (!wasCancelled(error)) say(error.message, error.status === LOST ? retry : null);
}

async function start() {
  served = await catalogue();
  await migrate();
  setup = new Setup(served.games, (record) =>
    attempt(() => open(() => Game.from(record, randomId()))),
  );
  byId("new-game").disabled = byId("open").disabled = false;
  addEventListener("hashchange", () => attempt(followAddress));
  attempt(followAddress);
}

byId("speed").value = recall("speed") ?? byId("speed").value;
byId("speed").onchange = ({ target }) => remember("speed", target.value);
byId("new-game").onclick = () => setup.newGame();
byId("open").onclick = byId("open-instead").onclick = () => showLibrary(viewer.line?.game.id);
byId("upload").onclick = () => byId("file").click();
byId("download").onclick = () => download(viewer.line);
byId("resume").onclick = resume;
byId("reveal").onclick = () => attempt(() => viewer.reveal());
byId("play-on").onclick = () => playOnFromHere(viewer);
byId("undo").onclick = ({ detail }) => detail !== 2 && undo(viewer); // a double click is one Undo
byId("hint").onclick = () => attempt(() => adviser.hint());
byId("review").onclick = () => attempt(() => adviser.review());
byId("lines").onchange = ({ target }) => {
  const { game } = viewer.line;
  const head = game.tree.nodes.get(target.value);
  attempt(() => open(() => ({ game, head })));
};
byId("file").onchange = async ({ target }) => {
  const [file] = target.files;
  await upload(file).catch(
    (error) => wasCancelled(error) || say(`Cannot open ${file.name}: ${error.message}`),
  );
  target.value = "";
};
byId("setup").addEventListener("close", () => {
  if (viewer.line && !fromAddress("game")) enterAddress(viewer.line.address); // after Back, and Cancel
});
attempt(start);
