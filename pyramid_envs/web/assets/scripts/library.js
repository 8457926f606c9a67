// The dialog that lists the games which this browser keeps.

import { byId, html } from "./dom.js";
import { Game } from "./game.js";
import { keptGames } from "./storage.js";

/** The game `inView` cannot be deleted. */
export async function showLibrary(inView) {
  const games = await keptGames().catch(() => []);
  byId("kept").replaceChildren(...games.map((kept) => row(kept, kept.game === inView)));
  byId("library").showModal();
}

function row({ game, bookmark: { title, players, at, standing, time } }, isInView) {
  const when = new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const name = [title, players?.join(" v ")].filter(Boolean).join(" · ");
  const facts = [`move ${at}`, standing, when].filter(Boolean).join(" · ");
  const link = html(
    "a",
    { href: `#${new URLSearchParams({ game })}`, onclick: () => byId("library").close() },
    html("b", {}, name),
    html("small", {}, facts),
  );
  const onclick = async () => {
    if (!confirm(`Delete this game, with all its lines and reviews?\n\n${name} · ${facts}`)) return;
    await Game.forget(game);
    link.parentElement.remove();
  };
  const button = html("button", { onclick, disabled: isInView }, isInView ? "In view" : "Delete");
  return html("li", {}, link, button);
}
