"""A win rate with the luck of the dice taken out, which needs far fewer games for an interval.

A roll's luck is what its outcome is worth, less the mean over all outcomes. That averages to zero
whoever estimates the worth, so a poor evaluator only widens the interval, and favours nobody.
"""

from collections.abc import Sequence

import numpy as np

import pyramid_envs as pe
from pyramid_envs.engine.inside import moves_of

_Z_95 = 1.96


def luck(end: pe.State, evaluator: pe.Search) -> list[float]:
    """What the rolls of a game added to each seat's winning chance."""
    state, rolls, outcomes, begun = end.game.new_state(), [], [], False
    for name, move in zip(end.history, moves_of(end), strict=True):
        begun |= state.current_player != pe.CHANCE  # until then, rotating the seats cancels luck
        if begun and state.current_player == pe.CHANCE:
            rolls.append(state.copy())
            outcomes.append(move)
        state.play(name)
    seats = end.game.num_players
    if not rolls:
        return [0.0] * seats
    children = pe.Positions(rolls).children()
    surprise = (children.move == np.array(outcomes)[children.parent]) - children.probability
    return (surprise @ evaluator.run(children.positions).values * (seats - 1) / seats).tolist()


def win_rate_less_luck(ends: Sequence[pe.State]) -> tuple[float, float, float]:
    """With its large-sample 95% interval. The player took each seat in turn, as in `evaluate`."""
    game = ends[0].game
    evaluator, scores = pe.Search(game, "expert", 0), []
    for number, end in enumerate(ends):
        seat = number % game.num_players
        won = not end.is_truncated and end.returns()[seat] == 1
        scores.append(won - luck(end, evaluator)[seat])
    groups = np.reshape(scores, (-1, game.num_players)).mean(axis=1)
    rate, margin = groups.mean(), _Z_95 * groups.std(ddof=1) / len(groups) ** 0.5
    return float(rate), float(rate - margin), float(rate + margin)
