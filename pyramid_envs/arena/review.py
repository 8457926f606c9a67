"""Where a game was won and lost: each seat's chances after each move, and what each choice cost."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from pyramid_envs.arena.reviewers import Reviewer
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.inside import header_of
from pyramid_envs.engine.positions import Positions
from pyramid_envs.engine.record_format import record_of
from pyramid_envs.engine.records import Record
from pyramid_envs.engine.scenes import scenes
from pyramid_envs.engine.state import State
from pyramid_envs.kit.position import Array
from pyramid_envs.kit.seats import lowest_return

FORMAT = "pyramid-envs review"
FORMAT_VERSION = 1
GRADES = {"blunder": 0.2, "mistake": 0.1, "inaccuracy": 0.04, "slip": 0.01}  # the least loss


@dataclass(frozen=True)
class Verdict:
    """On one move, a seat's or chance's. Move 0 is the start."""

    number: int
    played: str
    chances: list[float]  # each seat's, after the move
    seat: int | None = None  # who decided
    alternatives: dict[str, float] = field(default_factory=dict)  # its chances by move, best first

    @property
    def best(self) -> str:
        """The move played, unless another is better."""
        return next(iter(self.alternatives)) if self.loss else self.played

    @property
    def loss(self) -> float:
        if self.seat is None:
            return 0.0
        return max(self.alternatives.values()) - self.alternatives[self.played]

    @property
    def grade(self) -> str | None:
        shown = round(self.loss, 3)  # as `percent` shows it: what reads 4.0% is an inaccuracy
        return next((grade for grade, least in GRADES.items() if shown >= least), None)


def verdicts(state: State, reviewer: Reviewer, first: int = 0) -> Iterator[Verdict]:
    """From move `first` on. Each depends on its own position alone."""
    before = None
    for number, scene in islice(enumerate(scenes(state)), max(first - 1, 0), None):
        if number >= first:
            played = scene.last.name if scene.last else "start"
            yield _verdict(number, played, before, scene.state, reviewer)
        before = scene.state


def chances_by_move(state: State, reviewer: Reviewer) -> dict[str, list[float]]:
    """Each seat's chances after each legal move. The best for the mover comes first."""
    chances = _chances(Positions([state]).children().positions, reviewer)
    names = state.legal_moves()
    ranked = np.argsort(-chances[:, state.current_player], kind="stable")
    return {names[row]: chances[row].tolist() for row in ranked}


def costliest(reviewed: Iterable[Verdict]) -> list[Verdict]:
    return sorted((verdict for verdict in reviewed if verdict.grade), key=lambda v: -v.loss)


def measure(game: Game) -> str:
    """What chances are. Where seats play on for places, last place scores 0 and first place 1."""
    by_place = header_of(game.new_state()).ranked and game.num_players > 2
    return "expected score" if by_place else "winning chances"


def report(record: Record, reviewer: Reviewer, reviewed: list[Verdict]) -> dict[str, Any]:
    """A whole review, as JSON data."""
    decisions = [
        {
            "move": verdict.number,
            "seat": verdict.seat,
            "played": verdict.played,
            "best": verdict.best,
            "loss": verdict.loss,
            "grade": verdict.grade,
            "values": verdict.alternatives,
        }
        for verdict in reviewed
        if verdict.seat is not None
    ]
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "by": reviewer.name,
        "measure": measure(record.state.game),
        "record": record_of(*record),
        "chances": [verdict.chances for verdict in reviewed],
        "decisions": decisions,
        "costliest": [verdict.number for verdict in costliest(reviewed)],
    }


def _verdict(number: int, played: str, before: State | None, after: State, by: Reviewer) -> Verdict:
    seat = before.current_player if before else None
    if before is None or seat is None or not before.legal_actions():
        return Verdict(number, played, _chances(Positions([after]), by)[0].tolist())
    by_move = chances_by_move(before, by)
    own = {move: chances[seat] for move, chances in by_move.items()}
    return Verdict(number, played, by_move[played], seat, own)


def _chances(positions: Positions, reviewer: Reviewer) -> Array:
    """Expected returns, scaled so that the lowest payment is 0 and a win is 1."""
    lowest = lowest_return(header_of(positions.game.new_state()))
    return np.clip((reviewer.expected_returns(positions) - lowest) / (1 - lowest), 0, 1)
