"""Results as JSON and CSV. Players' names are users' text, and stay text."""

import csv
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from pyramid_envs.arena.results import Evaluation
from pyramid_envs.engine.game import Game
from pyramid_envs.support.console import printable

FORMAT_VERSION = 1


def conditions(game: Game, seed: int, deterministic: bool) -> dict[str, Any]:
    """What, besides the players, decides how matches come out."""
    return {
        "game": game.name,
        "version": game.version,
        "options": game.options,
        "seed": seed,
        "deterministic": deterministic,
    }


def as_json(kind: str, content: Mapping[str, Any]) -> str:
    """A document that names its format. Dataclasses become objects."""
    header = {
        "format": f"pyramid-envs {kind}",
        "format_version": FORMAT_VERSION,
        "package_version": version("pyramid-envs"),
    }
    return json.dumps({**header, **content}, indent=1, default=asdict, allow_nan=False) + "\n"


def as_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["format_version", *map(as_cell, rows[0])])
    writer.writerows([FORMAT_VERSION, *map(as_cell, row.values())] for row in rows)
    return text.getvalue()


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


def as_cell(value: Any) -> Any:
    if isinstance(value, dict | list | bool):
        return json.dumps(value)
    if not isinstance(value, str):
        return value
    looks_like_a_formula = value.lstrip().startswith(("=", "+", "-", "@"))
    return "'" * looks_like_a_formula + printable(value)
