"""Where a game was won and lost: each seat's chances after each move, and what each choice cost."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice, tee
from typing import Any

import numpy as np

from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import header_of, lowest_return_in
from pyramid_envs.engine.positions import Positions
from pyramid_envs.engine.record_format import record_of
from pyramid_envs.engine.records import Record
from pyramid_envs.engine.scenes import StateScene, scenes
from pyramid_envs.engine.state import State
from pyramid_envs.evaluation.review.reviewers import Reviewer
from pyramid_envs.kit.position import Array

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
    befores, afters = tee(scenes(state))
    steps = zip(chain([None], befores), afters, strict=False)
    asked, answered = tee(islice(enumerate(steps), first, None))
    answers = reviewer.in_turn(_to_value(before, after) for _, (before, after) in asked)
    for (number, (before, after)), returns in zip(answered, answers, strict=True):
        played, chances = after.last.name if after.last else "start", _chances(state.game, returns)
        if before and before.state.legal_actions():
            seat, by_move = int(before.position.player), _best_first(before.state, chances)
            own = {move: each[seat] for move, each in by_move.items()}
            yield Verdict(number, played, by_move[played], seat, own)
        else:
            yield Verdict(number, played, chances[0].tolist())


def chances_by_move(state: State, reviewer: Reviewer) -> dict[str, list[float]]:
    """Each seat's chances after each legal move. The best for the mover comes first."""
    (returns,) = reviewer.in_turn([Positions([state]).children().positions])
    return _best_first(state, _chances(state.game, returns))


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
        "by": reviewer.name,
        "measure": measure(record.state.game),
        "record": record_of(*record),
        "chances": [verdict.chances for verdict in reviewed],
        "decisions": decisions,
        "costliest": [verdict.number for verdict in costliest(reviewed)],
    }


def _to_value(before: StateScene | None, after: StateScene) -> Positions:
    """For a decision, what each legal move leads to; or else what came."""
    if before and before.state.legal_actions():
        return Positions([before.state]).children().positions
    return Positions([after.state])


def _best_first(state: State, chances: Array) -> dict[str, list[float]]:
    names = state.legal_moves()
    ranked = np.argsort(-chances[:, state.current_player], kind="stable")
    return {names[row]: chances[row].tolist() for row in ranked}


def _chances(game: Game, returns: Array) -> Array:
    """Expected returns, scaled so that the lowest payment is 0 and a win is 1."""
    lowest = lowest_return_in(game)
    return np.clip((returns - lowest) / (1 - lowest), 0, 1)
