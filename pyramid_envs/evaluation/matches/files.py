"""What the files that hold the results of matches have in common."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

from pyramid_envs.engine.game import Game
from pyramid_envs.evaluation.matches.results import Evaluation
from pyramid_envs.io.results_files import as_csv


def conditions(game: Game, seed: int, deterministic: bool) -> dict[str, Any]:
    """What, besides the players, decides how matches come out."""
    return {
        "game": game.name,
        "version": game.version,
        "options": game.options,
        "seed": seed,
        "deterministic": deterministic,
    }


def evaluations_csv(shared: Mapping[str, Any], results: Iterable[Evaluation]) -> str:
    return as_csv([{**shared, **_flat(result)} for result in results])


def _flat(result: Evaluation) -> dict[str, Any]:
    row, lost = asdict(result), result.given_away
    row["win_rate_low"], row["win_rate_high"] = row.pop("interval")
    row["mean_return_low"], row["mean_return_high"] = row.pop("return_interval")
    row["win_share_low"], row["win_share_high"] = row.pop("share_interval")
    row["given_away"] = lost and lost.per_decision
    row["given_away_low"], row["given_away_high"] = lost.interval if lost else (None, None)
    del row["by_seat"], row["lineup"], row["less_luck"]
    row |= {f"win_rate_p{seat.seat}": seat.win_rate for seat in result.by_seat}
    row["lineup"] = list(result.lineup)
    if fair := result.less_luck:
        row["less_luck"] = fair.win_rate
        row["less_luck_low"], row["less_luck_high"] = fair.interval
    return row
