"""Writing a list of moves. Each call takes the list and its length, and gives the new length.

Some write past the end, which is quicker than a branch that the processor cannot predict. The
excess is never counted, but a game's `most_moves` must leave room for it.
"""

import numpy as np

from pyramid_envs.kit.machine import count_of
from pyramid_envs.kit.position import Array
from pyramid_envs.kit.sets import pop
from pyramid_envs.support.compiling import rule

AT_ONCE = 8  # entries that `offer_many` and `offer_copies` write at a time


@rule
def offer(moves: Array, count: int, move: int) -> int:
    moves[np.uint64(count)] = move
    return count + 1


@rule
def offer_if(moves: Array, count: int, move: int, allowed: bool) -> int:
    offer(moves, count, move)
    return count + allowed


@rule
def offer_all(moves: Array, count: int, first: int, members: int) -> int:
    """The move `first + member`, for each member of a set."""
    while members:
        member, members = pop(members)
        count = offer(moves, count, first + member)
    return count


@rule
def offer_many(moves: Array, count: int, first: int, members: int) -> int:
    """`offer_all`, for sets that are often large."""
    end = count + count_of(members)
    while members:
        for _ in range(AT_ONCE):
            member, members = pop(members)
            count = offer(moves, count, first + member)
    return end


@rule
def offer_copies(moves: Array, count: int, move: int, copies: int) -> int:
    """A chance outcome with this weight, which may be 0."""
    end = count + copies
    while True:
        for _ in range(AT_ONCE):
            count = offer(moves, count, move)
        if count >= end:
            return end
