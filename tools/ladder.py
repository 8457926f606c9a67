"""Measure `expert` at every table: `python -m tools.ladder [--only TABLE ...] [--rungs RUNG ...]`.

Results gather in docs/ladder.json, from which the tables in docs/agents.md are filled.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock

import pyramid_envs as pe
from pyramid_envs.engine.internals import definition_of
from pyramid_envs.io.files import write_file
from pyramid_envs.render.markdown import table
from tools.game_pages import BLOCK
from tools.simple_bots import STYLES

PAGE = Path(__file__).parents[1] / "docs" / "agents.md"
RESULTS = PAGE.with_name("ladder.json")
SEED = 20_261_225  # no network or setting was chosen on these dice
EXPLOITER_SECONDS = 300

_VARIANTS: dict[str, dict[str, Any]] = {"": {}, "_piggyback": {"variant": "piggyback"}}
TABLES = {
    f"{name}_td_{seats}p{suffix}": pe.load(name, num_players=seats, **options)
    for name in pe.list_games()
    for suffix, options in _VARIANTS.items()
    if name == "snowman" or not options
    for seats in range(2, definition_of(pe.load(name)).max_players + 1)
}

# Against `mcts` at two seats, at three and at the most: fewer where the gap is wide.
SLOW_GAMES = {
    "snowman_meltdown": (60, 135, 60),
    "snowball_fight": (40, 18, 96),
    "snowman": (200, 60, 60),
    "freeze_tag": (800, 180, 160),
    "martianopoly": (600, 240, 360),
}
QUICK_GAMES = {"snowball_fight": 800, "snowman": 12_000, "martianopoly": 12_000}
LUCKY = ("snowman", "freeze_tag", "martianopoly")  # where the dice decide most games
GREEDY_MEETS = {"heuristic": 20, "pretrained": 40, "mcts": 10}  # in Snowball Fight!

Result = dict[str, Any]


def match(player: Any, against: Any, game: pe.Game, games: int, lucky: bool = False) -> Result:
    """With each built-in bot's CPU time for a decision that is not forced."""
    bots = [pe.make_bot(spec, game) for spec in (player, against)]
    warm_up = pe.load(game.name, **game.options | {"max_decisions": 30})
    pe.evaluate(bots[0], warm_up, against=bots[1], games=2)
    clocks = [_timed(bot) for bot in bots]
    solve = player == "expert" and game.name == "snowman" and game.num_players == 2
    found = pe.evaluate(bots[0], game, bots[1], games, SEED, solve=solve, less_luck=lucky)
    fair = found.less_luck
    return {
        "games": found.games,
        "truncated": found.truncated,
        "win_rate": [round(rate, 4) for rate in (found.win_rate, *found.interval)],
        "less_luck": fair and [round(rate, 4) for rate in (fair.win_rate, *fair.interval)],
        "milliseconds": [round(1000 * sum(t) / max(len(t), 1), 2) for t in clocks],
        "given_away": found.given_away and round(100 * found.given_away.per_decision, 6),
    }


def _timed(bot: Any) -> list[float]:
    """A list that gathers the seconds of each decision of a built-in bot."""
    seconds: list[float] = []
    untimed: Any = getattr(bot, "choose", None)

    def choose(positions: pe.Positions, streams: Any) -> Any:
        started = time.process_time()
        actions = untimed(positions, streams)
        seconds.extend([(time.process_time() - started) / len(actions)] * len(actions))
        return actions

    bot.choose = choose
    return seconds


def exploited(game: pe.Game) -> Result:
    """The game's shipped PPO config, trained against `expert:0` alone for a fixed time."""
    from pyramid_training import train
    from pyramid_training.runs.metrics import STEPS, read_progress

    config = game.name + "_piggyback" * (game.options.get("variant") == "piggyback")
    settings = {"opponents": "expert:0", "evaluation.against": [], "checkpoint_every": 10**9}
    with tempfile.TemporaryDirectory() as folder:
        probe = settings | {"imitation": None, "total_timesteps": 100_000}
        progress = read_progress(
            train(config, f"{folder}/probe", probe, quiet=True) / "progress.csv"
        )
        steps, seconds = (
            progress[name][-1] - progress[name][1] for name in (STEPS, "time/cpu_seconds")
        )
        settings["total_timesteps"] = int(EXPLOITER_SECONDS * steps / seconds)
        run = train(config, f"{folder}/run", settings, quiet=True)
        spent = read_progress(run / "progress.csv")["time/cpu_seconds"][-1]
        return match(run, "expert:0", game, _quick(game) // 4) | {"training_seconds": round(spent)}


def _quick(game: pe.Game) -> int:
    return QUICK_GAMES.get(game.name, 4000)


def rungs(game: pe.Game) -> dict[str, Callable[[], Result]]:
    seats = game.num_players
    found: dict[str, Callable[[], Result]] = {}
    found["heuristic"] = partial(match, "expert:0", "heuristic", game, _quick(game))
    if seats in (2, 3, definition_of(game).max_players):
        games = SLOW_GAMES[game.name][min(seats - 2, 2)]
        found["mcts"] = partial(match, "expert", "mcts", game, games, game.name in LUCKY)
    if seats == 2:
        found["pretrained"] = partial(match, "expert:0", "pretrained", game, _quick(game))
        for style, bot in STYLES[game.name].items():
            games = 20 if game.name == "snowball_fight" else 100
            rivals = {"expert": games} | (GREEDY_MEETS if style == "greedy" else {})
            for rival, count in rivals.items():
                found[f"simple: {style}: {rival}"] = partial(match, bot, rival, game, count)
        if game.name != "snowman":  # there the solver says what any opponent could gain
            found["exploiter"] = partial(exploited, game)
    return found


def _title(game: pe.Game) -> str:
    variant = game.options.get("variant")
    return definition_of(game).title + (f", {variant}" if variant else "")


def _cell(result: Result, seats: int = 2) -> str:
    """A win rate at two seats; at more, how many equal shares that is."""
    form, scale = ("{:.1%}", 1) if seats == 2 else ("{:.2f}", seats)
    rate, low, high = (form.format(x * scale) for x in result["less_luck"] or result["win_rate"])
    mark = "†" if result["less_luck"] else ""
    cut = result["truncated"]
    note = f", {cut} of {result['games']:,} truncated" if cut else ""
    return f"{rate}{mark} ({low.rstrip('%')}-{high.rstrip('%')}){note}"


def _by_seats(results: dict[str, dict[str, Result]]) -> dict[str, dict[int, dict[str, Result]]]:
    """The results of each game and variant, by the number of seats."""
    found: dict[str, dict[int, dict[str, Result]]] = {}
    for name, game in TABLES.items():
        found.setdefault(_title(game), {})[game.num_players] = results[name]
    return found


def ladder(results: dict[str, dict[str, Result]]) -> str:
    rows = []
    for title, found in _by_seats(results).items():
        most = max(found)
        cells = [_cell(found[seats]["mcts"], seats) for seats in (2, 3, most)]
        times = "/".join(f"{ms:.1f}" for ms in found[2]["mcts"]["milliseconds"])
        quick = [_cell(found[seats]["heuristic"], seats) for seats in (2, most)]
        rows.append((title, *cells, times, *quick))
    slow = ("`expert` against `mcts`, two seats", "three", "the most", "ms a move, `expert`/`mcts`")
    return table(("game", *slow, "`expert:0` against `heuristic`, two", "the most"), rows)


def holes(results: dict[str, dict[str, Result]]) -> str:
    rows = []
    for title, found in _by_seats(results).items():
        simple = [result for rung, result in found[2].items() if rung.endswith(": expert")]
        best, ppo = max(simple, key=lambda result: result["win_rate"]), found[2].get("exploiter")
        rows.append((title, _cell(best), _cell(ppo) if ppo else ""))
    return table(("game", "the best simple bot wins", "PPO wins"), rows)


def current_page() -> str:
    results, makers = json.loads(RESULTS.read_bytes()), {"ladder": ladder, "holes": holes}
    text = PAGE.read_text(encoding="utf-8")
    return BLOCK.sub(lambda block: block[1] + makers[block[2]](results) + block[3], text)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.ladder", description=__doc__)
    parser.add_argument("--only", nargs="*", choices=TABLES, default=list(TABLES), metavar="TABLE")
    kinds = ["heuristic", "pretrained", "mcts", "simple", "exploiter"]
    parser.add_argument("--rungs", nargs="+", choices=kinds, default=kinds)
    arguments = parser.parse_args()
    for name in arguments.only:
        for rung, measure in rungs(TABLES[name]).items():
            if rung.partition(":")[0] in arguments.rungs:
                result = measure()
                print(name, rung, result, flush=True)
                with FileLock(Path(tempfile.gettempdir(), "pyramid-envs-ladder.lock")):
                    results = json.loads(RESULTS.read_bytes())
                    results.setdefault(name, {})[rung] = result
                    write_file(
                        RESULTS, json.dumps(results, sort_keys=True).replace("}, ", "},\n") + "\n"
                    )
    write_file(PAGE, current_page())


if __name__ == "__main__":
    main()
