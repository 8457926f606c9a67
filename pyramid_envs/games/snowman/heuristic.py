"""Snowman by rule of thumb: leave yourself the fewest turns to go."""

from pyramid_envs.core.compiling import rule
from pyramid_envs.core.position import Array, Position
from pyramid_envs.games.snowman.rules import finish, progress_after


@rule
def turns_left(s: Position, bottom: int, belly: int, head: int) -> float:
    units = 1 + (bottom > belly) + (belly > head)
    if s.piggyback:
        return (finish(s) - head) / 2 + 2.0 * units + (bottom - head) / 8
    return (3 * finish(s) - bottom - belly - head) / 2 + 0.2 * (bottom - belly)


@rule
def rate_actions(s: Position, legal: Array, count: int, ratings: Array) -> None:
    for i in range(count):
        bottom, belly, head = progress_after(s, s.turn, legal[i], s.roll)
        ratings[i] = -turns_left(s, bottom, belly, head)


@rule
def standing(s: Position, seat: int) -> float:
    return -0.3 * turns_left(s, s.progress[seat, 0], s.progress[seat, 1], s.progress[seat, 2])
