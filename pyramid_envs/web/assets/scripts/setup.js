// The dialog in which a game begins: which one, its options, and who sits where.

import { ask } from "./api.js";
import { byId, chip, html } from "./dom.js";
import { wasCancelled, withProgress } from "./notices.js";
import { optionField, valueOf } from "./options.js";
import { PERSON, ServedGame } from "./served-game.js";
import { shelved } from "./shelf.js";

export const FIRST_USE = "The first use of a game or a bot compiles it.";
const OTHER = "another…";

export class Setup {
  #record = null; // the game so far, with only those options that have been chosen
  #checked = Promise.resolve(true);
  #games;

  constructor(games, onBegin) {
    this.#games = games;
    byId("games").append(...games.map(gameField));
    byId("games").onchange = ({ target }) => this.#edit(games[target.value].blank);
    byId("options").onchange = ({ target }) => {
      this.#edit({
        ...this.#record,
        options: { ...this.#record.options, [target.name]: valueOf(target) },
      });
    };
    byId("setup-cancel").onclick = () => byId("setup").close();
    byId("recent").onchange = ({ target }) => (location.hash = `game=${target.value}`);
    byId("setup-form").onsubmit = (event) => {
      event.preventDefault();
      this.#begin(onBegin);
    };
  }

  /** Without a record, for a new game. With one, only the seats are left to choose. */
  open(record = null) {
    byId("setup-title").textContent = record
      ? `Play on after move ${record.moves.length}`
      : "New game";
    byId("games").hidden = byId("options").hidden = record !== null;
    byId("recent").hidden = record !== null || shelved().length === 0;
    byId("recent").replaceChildren(
      html("option", { value: "" }, "Earlier games…"),
      ...shelved().map(recentGame),
    );
    byId("seats").replaceChildren();
    byId("setup").showModal();
    this.#edit(record ?? this.#games[byId("setup-form").elements.game.value].blank);
  }

  #edit(record) {
    if (record.game !== this.#record?.game) byId("options").replaceChildren();
    this.#record = record;
    const body = JSON.stringify({ ...record, players: undefined, moves: [] });
    const check = async (signal) => {
      const answer = await ask("POST", "setup", { body, signal });
      if (record === this.#record) this.#show(answer);
      return true;
    };
    // One at a time: overlapping requests would each wait for a new worker process.
    this.#checked = this.#checked.then(() =>
      withProgress("Looking for bots", check).catch(complain),
    );
  }

  #show({ options, seats, bots, opponent }) {
    byId("setup-problem").textContent = "";
    // Fields stay in place, so that none loses the focus. Those left alone follow their defaults.
    options.forEach((option, index) => {
      const field = byId("options").children[index];
      if (!field) byId("options").append(optionField(option));
      else if (!(option.name in this.#record.options) && Array.isArray(option.value)) {
        field.control.value = option.value.join(", ");
      }
    });
    const before = byId("seats").children.length ? seated() : (this.#record.players ?? [PERSON]);
    const names = [PERSON, ...bots];
    const fields = Array.from({ length: seats }, (_, seat) =>
      seatField(seat, names, names.includes(before[seat]) ? before[seat] : opponent),
    );
    byId("seats").replaceChildren(...fields);
  }

  async #begin(onBegin) {
    if (!(await this.#checked)) return this.#edit(this.#record);
    if (byId("begin").disabled) return;
    const record = { ...this.#record, players: seated() };
    const bots = [...new Set(record.players)].filter((name) => name !== PERSON);
    const prepare = async (signal, report) => {
      const body = JSON.stringify({ ...record, moves: [] });
      for (const [done, bot] of bots.entries()) {
        report(`Preparing ${bot}. ${FIRST_USE}`, (done + 0.5) / (bots.length + 1));
        await ask("POST", "prepare", { query: { bot }, body, signal });
      }
      return ServedGame.create(JSON.stringify(record), true, signal);
    };
    byId("begin").disabled = true;
    const game = await withProgress(`Preparing the game. ${FIRST_USE}`, prepare).catch(complain);
    byId("begin").disabled = false;
    if (game) onBegin(game);
  }
}

function complain(error) {
  byId("setup-problem").textContent = wasCancelled(error) ? "Cancelled." : error.message;
  return false;
}

function gameField({ title, summary }, index) {
  const radio = html("input", {
    type: "radio",
    name: "game",
    value: String(index),
    checked: index === 0,
  });
  return html("label", {}, radio, html("b", {}, title), html("small", {}, summary));
}

function recentGame({ id, title, record }) {
  return html("option", { value: id }, `${title}, ${record.moves.length} moves`);
}

/** A list of the usual players, and a field for a name such as mcts:500. */
function seatField(seat, names, chosen) {
  const typed = html("input", {
    hidden: "",
    placeholder: "mcts:500",
    "aria-label": `Bot for p${seat}`,
  });
  const options = [...names, OTHER].map((name) =>
    html("option", { value: name, selected: name === chosen }, name === PERSON ? "a person" : name),
  );
  const list = html(
    "select",
    { onchange: () => (typed.hidden = list.value !== OTHER) },
    ...options,
  );
  return html("label", {}, chip(seat), list, typed);
}

function seated() {
  return [...byId("seats").children].map(({ children: [, list, typed] }) =>
    typed.hidden ? list.value : typed.value.trim(),
  );
}
