// Hints and reviews, from the bot that the page names for them.

import { ask } from "./api.js";
import { byId, html } from "./dom.js";
import { withProgress } from "./notices.js";
import { FIRST_USE } from "./setup.js";
import { showArrows, tell } from "./table.js";

export class Adviser {
  #viewer;
  #reviewing = null;

  constructor(viewer) {
    this.#viewer = viewer;
    byId("reviewer").onchange = () => {
      byId("excuse").hidden = true;
      this.stop();
      viewer.annotate([]);
      viewer.jump(viewer.at);
    };
  }

  /** List the bots that can judge this game. */
  async meet(game) {
    this.stop();
    byId("review").disabled = true;
    const body = JSON.stringify({ ...game.record, moves: [] });
    const { reviewers, reviewer, excuse } = await ask("POST", "setup", { body });
    if (game !== this.#viewer.game) return;
    byId("reviewer").replaceChildren(
      ...reviewers.map((name) => html("option", { selected: name === reviewer }, name)),
    );
    byId("review").disabled = false;
    Object.assign(byId("excuse"), { textContent: excuse, hidden: !excuse });
  }

  stop() {
    this.#reviewing?.abort();
  }

  async hint() {
    const [{ game, at }, by] = [this.#viewer, byId("reviewer").value];
    const { revision } = game;
    const hint = await withProgress(`Asking ${by}. ${FIRST_USE}`, (signal) =>
      game.hint(by, at, signal),
    );
    if (game !== this.#viewer.game || revision !== game.revision || at !== this.#viewer.at) return;
    tell(hint.sentence);
    showArrows([{ spots: hint.spots, kind: "suggested" }]);
  }

  /** It carries on from where the last review stopped, and the chart grows as it goes. */
  async review() {
    const [viewer, by] = [this.#viewer, byId("reviewer").value];
    const work = async (signal, report) => {
      for (let first = viewer.notes.length; first <= viewer.last; first = viewer.notes.length) {
        const { notes, measure } = await viewer.game.review(by, first, signal);
        signal.throwIfAborted();
        viewer.annotate([...viewer.notes, ...notes], measure);
        report(
          `Reviewing with ${by}: move ${viewer.notes.length - 1} of ${viewer.last}`,
          first / viewer.last,
        );
      }
    };
    this.stop();
    this.#reviewing = new AbortController();
    await withProgress(`Reviewing with ${by}. ${FIRST_USE}`, work, this.#reviewing);
  }
}
