// Hints and reviews, from the bot that the page names for them.

import { byId, html } from "./dom.js";
import { FIRST_USE, withProgress } from "./notices.js";
import { keepReviews, keptReviews } from "./shelf.js";
import { showArrows, tell } from "./table.js";

export class Adviser {
  #viewer;
  #reviews = new Map(); // of the game in view, by reviewer
  #reviewing = null;

  constructor(viewer) {
    this.#viewer = viewer;
    byId("reviewer").onchange = () => {
      byId("excuse").hidden = true;
      this.stop();
      this.#show();
      this.#keep();
      viewer.jump(viewer.at);
    };
  }

  /** List the bots that can judge the game in view, and bring back what they have said of it. */
  async meet({ reviewers, reviewer, excuse }) {
    const { game } = this.#viewer;
    this.stop();
    byId("review").disabled = true;
    const kept = (await keptReviews(game.id)) ?? (await keptReviews(game.parent?.game ?? ""));
    if (game !== this.#viewer.game) return;
    const by = kept?.by ?? reviewer;
    const names = [...new Set([...reviewers, by])];
    byId("reviewer").replaceChildren(
      ...names.map((name) => html("option", { value: name, selected: name === by }, name)),
    );
    Object.assign(byId("excuse"), { textContent: excuse, hidden: !excuse || by !== reviewer });
    byId("review").disabled = false;
    this.#reviews = kept?.reviews ?? new Map();
    this.#show();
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

  /** It carries on from where the last review stopped, or after a whole one begins again. */
  async review() {
    const [viewer, by] = [this.#viewer, byId("reviewer").value];
    let notes = viewer.notes.length > viewer.last ? [] : viewer.notes;
    const work = async (signal, report) => {
      while (notes.length <= viewer.last) {
        const more = await viewer.game.review(by, notes.length, signal);
        signal.throwIfAborted();
        notes = [...notes, ...more.notes];
        this.#reviews.set(by, { ...more, notes });
        this.#keep();
        this.#show();
        const done = notes.length - 1;
        report(`Reviewing with ${by}: move ${done} of ${viewer.last}`, done / (viewer.last || 1));
      }
    };
    this.stop();
    this.#reviewing = new AbortController();
    await withProgress(`Reviewing with ${by}. ${FIRST_USE}`, work, this.#reviewing);
  }

  #show() {
    this.#viewer.annotate(this.#reviews.get(byId("reviewer").value));
  }

  #keep() {
    keepReviews(this.#viewer.game.id, { by: byId("reviewer").value, reviews: this.#reviews });
  }
}
