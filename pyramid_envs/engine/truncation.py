"""What a learner bootstraps from when its game is truncated.

Networks learn from their own decisions, and the limit seldom falls on one. So `heuristic` plays
on in a copy of the game, up to the decision that the seat would have faced next.
"""

import numpy as np

from pyramid_envs.engine.loops.calls import Heuristic, Rules, at
from pyramid_envs.engine.loops.play import EVERY_SEAT, Stops, decide, play_on
from pyramid_envs.engine.loops.scripted import HEURISTIC, scripted_action
from pyramid_envs.engine.positions import Positions
from pyramid_envs.engine.streams import STREAM
from pyramid_envs.jit.decorators import entry
from pyramid_envs.kit.definition import MAX_MOVES
from pyramid_envs.kit.machine import scratch
from pyramid_envs.kit.position import Array
from pyramid_envs.kit.seats import resume

_MOST_DECISIONS = 1000  # past the limit, for a seat whose moves are all forced


def next_decisions(truncated: Positions, seats: Array, skip_forced: bool) -> Positions:
    """For each row, that seat's next decision; if it has none, the position at the limit."""
    at_limit, compiled = truncated[:], truncated.game._compiled
    _resume(at_limit._bytes)
    ahead, dice = at_limit[:], at_limit.hashes().view(STREAM)
    skipped, seats = EVERY_SEAT * skip_forced, seats.astype(np.int64)
    _play_to_decisions(compiled.rules, compiled.heuristic, ahead._bytes, seats, skipped, dice)
    without = ahead.current_player != seats
    ahead[without] = at_limit[without]
    return ahead


def views(positions: Positions, seats: Array) -> tuple[Array, Array]:
    """Each seat's int8 observation and mask. Where it is not to move, every action is allowed.

    An empty mask would give a learner nothing to draw from, or to take the maximum of.
    """
    masks = positions.action_mask()
    masks[positions.current_player != seats] = 1
    return positions.observation(seats), masks


def last_views(truncated: Positions, skip_forced: bool) -> tuple[Array, Array]:
    """The observations and masks to bootstrap from, as [row, seat, entry]."""
    rows, count = len(truncated), truncated.game.num_players
    seats, for_each_seat = np.tile(np.arange(count), rows), truncated[np.arange(rows).repeat(count)]
    observations, masks = views(next_decisions(for_each_seat, seats, skip_forced), seats)
    return observations.reshape(rows, count, -1), masks.reshape(rows, count, -1)


@entry
def _resume(positions: Array) -> None:
    for row in range(len(positions)):
        resume(at(positions, row), _MOST_DECISIONS)


@entry
def _play_to_decisions(
    rules: Rules, heuristic: Heuristic, positions: Array, seats: Array, skipped: int, dice: Array
) -> None:
    legal, no_log = scratch(np.int16, MAX_MOVES), scratch(np.int32, 0)
    for row in range(len(positions)):
        s, stops = at(positions, row), Stops(skipped, seats[row], True)
        count = play_on(rules, s, dice[row], stops, legal, no_log)
        while count and s.player != seats[row]:
            decide(rules, s, scripted_action(HEURISTIC, heuristic, s, legal, count, dice[row]))
            count = play_on(rules, s, dice[row], stops, legal, no_log)
