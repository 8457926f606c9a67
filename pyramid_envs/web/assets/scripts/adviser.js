// Hints and reviews, from the bot that the page names for them.

import { byId, html } from "./dom.js";
import { FIRST_USE, withProgress } from "./notices.js";
import { showArrows, tell } from "./table.js";

export class Adviser {
  #viewer;
  #reviewing = null; // the game under review, and the controller that cancels it

  constructor(viewer) {
    this.#viewer = viewer;
    byId("reviewer").onchange = () => {
      this.#stop();
      this.show();
      viewer.jump(viewer.at, viewer.considered);
    };
  }

  get reviewer() {
    return byId("reviewer").value;
  }

  /** List the bots that can judge a line. If none is `wanted`, one that has done so is chosen. */
  meet({ game, nodes, setup }, wanted) {
    const done = (name) => game.results(name, nodes).length;
    const [furthest] = game.reviewers.sort((a, b) => done(b) - done(a));
    const by = wanted ?? furthest ?? setup.reviewer;
    if (game !== this.#reviewing?.game || by !== this.reviewer) this.#stop();
    const names = [...new Set([...setup.reviewers, ...game.reviewers, by])];
    byId("reviewer").replaceChildren(
      ...names.map((name) => html("option", { value: name, selected: name === by }, name)),
    );
    byId("review").disabled = setup.hasSecrets;
  }

  /** Show what the chosen reviewer has said of the line in view, and say what is missing. */
  show() {
    const [{ game, nodes, setup }, by] = [this.#viewer.line, this.reviewer];
    const results = game.results(by, nodes);
    const isPartial = results.length > 0 && results.length < nodes.length;
    const isMixed = results.some(({ edition }) => edition !== results[0].edition);
    const others = game.reviewers.join(" and ");
    const [, remark] =
      [
        [isPartial, `A partial review: ${results.length - 1} of ${nodes.length - 1} moves.`],
        [isMixed, `A partial review: some moves were valued by an earlier version of ${by}.`],
        [!results.length && others, `Not reviewed by ${by} yet, only by ${others}.`],
        [by === setup.reviewer, setup.excuse],
      ].find(([applies]) => applies) ?? [];
    byId("coverage").textContent = remark ?? "";
    byId("review").textContent = isPartial || isMixed ? "Continue" : "Review";
    const [notes, measure] = [results.map(({ note }) => note), `${setup.legend.measure}, by ${by}`];
    this.#viewer.annotate({ ...setup.legend, measure, notes, isPartial });
  }

  async hint() {
    const [{ line, at }, by] = [this.#viewer, this.reviewer];
    const hint = await withProgress(`Asking ${by}. ${FIRST_USE}`, (signal) =>
      line.ask("hint", at, { by }, signal),
    );
    if (line !== this.#viewer.line || at !== this.#viewer.at || this.#viewer.considered) return;
    tell(hint.sentence);
    showArrows([{ spots: hint.spots, kind: "suggested" }]);
  }

  /** Value each move of the line in view that the reviewer, as it now is, has yet to value. */
  async review() {
    const [{ line }, by] = [this.#viewer, this.reviewer];
    const { game, nodes } = line;
    const upToDate = (edition) => {
      const results = game.results(by, nodes);
      const stale = results.findIndex((result) => result.edition !== edition);
      return stale < 0 ? results.length : stale;
    };
    const work = async (signal, report) => {
      // Of a whole review, the last move is asked for again: the reply names the present edition.
      const before = game.results(by, nodes);
      let first = Math.min(before.length, nodes.length - 1);
      while (first < nodes.length) {
        const last = nodes.length - 1;
        const { notes, edition } = await line.ask("review", last, { by, first }, signal);
        for (const note of notes)
          game.addResult({ by, edition, position: nodes[note.number].position, note });
        await game.save();
        first = upToDate(edition);
        if (first > last && before[last]?.edition === edition && before[0].edition === edition)
          byId("coverage").textContent ||= `Every move has been reviewed by ${by} already.`;
        report(`Reviewing with ${by}: move ${first} of ${last}`, first / (last + 1));
      }
    };
    this.#stop();
    this.#reviewing = { game, controller: new AbortController() };
    await withProgress(`Reviewing with ${by}. ${FIRST_USE}`, work, this.#reviewing.controller);
  }

  #stop() {
    this.#reviewing?.controller.abort();
  }
}
