"""Writing a list of moves. Each call takes the list and its length, and gives the new length.

Some write past the end, which is quicker than a branch that the processor cannot predict. The
excess is never counted, but a game's `most_moves` must leave room for it.
"""

import numpy as np

from pyramid_envs.jit.decorators import rule
from pyramid_envs.kit.machine import count_of
from pyramid_envs.kit.position import Array
from pyramid_envs.kit.sets import has, pop
from pyramid_envs.kit.vectors import copy_plus

AT_ONCE = 8  # the most that any call writes past the end
_MEMBERS = np.array(  # of each set of AT_ONCE, in order, and then the others
    [sorted(range(AT_ONCE), key=lambda member: not has(members, member)) for members in range(256)],
    np.int16,
)


@rule
def offer(moves: Array, count: int, move: int) -> int:
    moves[count] = move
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
def offer_many(moves: Array, count: int, first: int, members: int, crowded: int) -> int:
    """`offer_all`, for sets that often have several members below the constant `crowded`."""
    for _ in range(0, crowded, AT_ONCE):
        copy_plus(moves, count, _MEMBERS[members & 255], AT_ONCE, first)
        count += count_of(members & 255)
        first, members = first + AT_ONCE, members >> AT_ONCE & (2**56 - 1)
    return offer_all(moves, count, first, members)


@rule
def offer_from(moves: Array, count: int, table: Array, members: int) -> int:
    """The move `table[member]`, for each member of a set."""
    end = count + count_of(members)
    while True:
        for _ in range(AT_ONCE):
            member, members = pop(members)
            count = offer(moves, count, table[min(member, len(table) - 1)])
        if count >= end:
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
