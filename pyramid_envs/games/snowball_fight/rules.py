"""The rules of Snowball Fight! Pyramids and piles are numbered in pieces.py."""

import numpy as np

from pyramid_envs.games.snowball_fight.pieces import (
    ALL_COLOURS,
    CAPTAIN,
    COLOURS,
    COPIES,
    FIRST_TREE,
    FOES,
    GENERAL,
    HALF,
    INFANTRY,
    KINDS,
    NONE,
    PILES,
    PYRAMIDS,
    SIZES,
    STOP,
    STRENGTH,
    TAKE,
    TALLY,
    TOP,
    TOPPED_BY,
    TREES_AGAINST_ONE,
    TREES_AGAINST_TWO,
    TREES_MADE_WITH,
    UNDER,
    pyramid_of,
    size_of,
)
from pyramid_envs.kit import (
    MAX_SEATS,
    OVER,
    Array,
    Header,
    Options,
    eliminate,
    next_seat_in,
    offer,
    only,
    pop,
    rule,
    stored,
)

MOST_MOVES = TAKE  # every pyramid and every tree; fewer piles than that fit in the melee
GENERALS_PER_TREE = 2


class Position(Header):
    piles: Array = stored(np.int64, 2)  # the set of piles in the melee, in two halves
    tally: int = stored(np.int64)  # what the melee offers, kept for the bots and observations
    held: Array = stored(np.int16, MAX_SEATS)  # the set of pyramids in each seat's hand
    hand: Array = stored(np.int8, MAX_SEATS, KINDS)  # how many of each
    melee: Array = stored(np.int8, len(PILES))  # how many of each pile
    undealt: Array = stored(np.int8, KINDS)
    dealt: int = stored(np.int8)
    sent: int = stored(np.int8)  # the pile sent in this turn, or NONE
    budget: int = stored(np.int8)  # the strength that a single fighter may still capture
    generals_due: int = stored(np.int8)  # the generals that a tree must still capture


def set_up(s: Position, options: Options) -> None:
    s.undealt[:] = COPIES
    s.sent = NONE


@rule
def add_to_hand(s: Position, seat: int, pyramid: int) -> None:
    s.hand[seat, pyramid] += 1
    s.held[seat] |= only(pyramid)


@rule
def remove_from_hand(s: Position, seat: int, pyramid: int) -> None:
    s.hand[seat, pyramid] -= 1
    s.held[seat] ^= only(pyramid) * (s.hand[seat, pyramid] == 0)


@rule
def add_to_melee(s: Position, pile: int) -> None:
    s.melee[pile] += 1
    s.tally += TALLY[pile]
    s.piles[pile // HALF] |= only(pile % HALF)


@rule
def remove_from_melee(s: Position, pile: int) -> None:
    s.melee[pile] -= 1
    s.tally -= TALLY[pile]
    s.piles[pile // HALF] ^= only(pile % HALF) * (s.melee[pile] == 0)


@rule
def chance_outcomes(s: Position, outcomes: Array) -> int:
    """The generals are dealt first, then the captains, then the infantry."""
    size = GENERAL - s.dealt // (COLOURS * COPIES)
    count = 0
    for colour in range(COLOURS):
        pyramid = pyramid_of(size, colour)
        for copy in range(COPIES):  # written without a branch; only those left are counted
            outcomes[count + copy] = pyramid
        count += s.undealt[pyramid]
    return count


@rule
def apply_chance(s: Position, pyramid: int) -> None:
    s.undealt[pyramid] -= 1
    add_to_hand(s, s.dealt % s.num_players, pyramid)
    s.dealt += 1
    if s.dealt == PYRAMIDS:
        s.player = s.turn


@rule
def colours_held(s: Position, seat: int, size: int) -> int:
    return (s.held[seat] >> pyramid_of(size, 0)) & ALL_COLOURS


@rule
def trees_in_hand(s: Position, seat: int) -> int:
    """The set of trees that the seat has the pyramids for."""
    trees = -1
    for size in range(SIZES):
        trees &= TREES_MADE_WITH[size, colours_held(s, seat, size)]
    return trees


@rule
def loose_generals(s: Position, at_least: int) -> int:
    """The set of colours with that many loose generals in the melee."""
    colours = 0
    for colour in range(COLOURS):
        colours |= (s.melee[pyramid_of(GENERAL, colour)] >= at_least) << colour
    return colours


@rule
def trees_with_prey(singles: int, doubles: int) -> int:
    """A tree needs two loose generals in other colours than its own: one of each, or two alike."""
    return TREES_AGAINST_TWO[singles] | TREES_AGAINST_ONE[doubles]


@rule
def open_trees(s: Position) -> int:
    """The set of trees that may be sent, by whoever has the pyramids."""
    return trees_with_prey(loose_generals(s, 1), loose_generals(s, 2))


@rule
def prey(s: Position, half: int) -> int:
    """The piles whose tops can be captured now: never of a colour that was sent."""
    foes = FOES[s.sent]
    piles = TOPPED_BY[GENERAL, foes, half] if s.generals_due else 0
    for size in (INFANTRY, CAPTAIN):
        piles |= TOPPED_BY[size, foes, half] if s.budget >= STRENGTH[size] else 0
    return piles & s.piles[half]


@rule
def offer_all(legal: Array, count: int, first: int, members: int) -> int:
    while members:
        member, members = pop(members)
        count = offer(legal, count, first + member)
    return count


@rule
def legal_actions(s: Position, legal: Array) -> int:
    if s.sent == NONE:
        count = offer_all(legal, 0, 0, s.held[s.turn])
        return offer_all(legal, count, FIRST_TREE, trees_in_hand(s, s.turn) & open_trees(s))
    count = 0
    for half in range(2):
        count = offer_all(legal, count, TAKE + half * HALF, prey(s, half))
    return count if s.generals_due else offer(legal, count, STOP)


@rule
def send(s: Position, pile: int) -> None:
    """One fighter may capture less than its own strength; a tree captures two generals."""
    s.sent = pile
    add_to_melee(s, pile)
    if pile < FIRST_TREE:
        s.budget = STRENGTH[size_of(pile)] - 1
    else:
        s.generals_due = GENERALS_PER_TREE
    while pile != NONE:
        remove_from_hand(s, s.turn, TOP[pile])
        pile = UNDER[pile]


@rule
def take(s: Position, pile: int) -> None:
    """The top of the pile joins the hand, and what it covered is open to capture at once."""
    remove_from_melee(s, pile)
    if UNDER[pile] != NONE:
        add_to_melee(s, UNDER[pile])
    add_to_hand(s, s.turn, TOP[pile])
    if s.generals_due:
        s.generals_due -= 1
    else:
        s.budget -= STRENGTH[size_of(TOP[pile])]


@rule
def apply_action(s: Position, action: int) -> None:
    if action < TAKE:
        send(s, action)
    elif action < STOP:
        take(s, action - TAKE)
    if action == STOP or not (prey(s, 0) | prey(s, 1)):
        end_turn(s)


@rule
def end_turn(s: Position) -> None:
    """A seat left with an empty hand is out."""
    s.sent, s.budget = NONE, 0
    if not s.held[s.turn]:
        eliminate(s, s.turn)
    if s.player != OVER:
        s.turn = s.player = next_seat_in(s, s.turn)
