"""The rules of Snowball Fight! Pyramids, piles and actions are numbered in pieces.py."""

from pyramid_envs.kit import CHANCE, OVER, Array, Options, eliminate, next_seat_in, rule
from pyramid_envs.kit.offers import offer_all, offer_copies, offer_if, offer_many
from pyramid_envs.kit.sets import when

from .pieces import (
    CAPTAIN,
    COLOURS,
    COPIES,
    FIRST_TREE,
    FOES,
    GENERAL,
    INFANTRY,
    KINDS,
    NONE,
    PYRAMIDS,
    STOP,
    STRENGTH,
    TAKE,
    TOP,
    UNDER,
    pyramid_of,
    size_of,
)
from .position import (
    HALF,
    Position,
    add_to_hand,
    add_to_melee,
    remove_from_hand,
    remove_from_melee,
    topped_by,
)
from .trees import open_trees, trees_in_hand

MOST_MOVES = TAKE  # every pyramid and every tree; fewer piles than that fit in the melee
GENERALS_PER_TREE = 2


def set_up(s: Position, options: Options) -> None:
    s.player = CHANCE
    s.undealt[:] = COPIES
    s.sent = NONE


@rule
def chance_outcomes(s: Position, outcomes: Array) -> int:
    """The generals are dealt first, then the captains, then the infantry."""
    size = GENERAL - s.dealt // (COLOURS * COPIES)
    count = 0
    for colour in range(COLOURS):
        pyramid = pyramid_of(size, colour)
        count = offer_copies(outcomes, count, pyramid, s.undealt[pyramid])
    return count


@rule
def apply_chance(s: Position, pyramid: int) -> None:
    s.undealt[pyramid] -= 1
    add_to_hand(s, s.dealt % s.num_players, pyramid)
    s.dealt += 1
    if s.dealt == PYRAMIDS:
        s.player = s.turn


@rule
def prey(s: Position, half: int) -> int:
    """The piles whose tops can be captured now: never of a colour that was sent."""
    foes = FOES[s.sent]
    piles = when(s.generals_due > 0, topped_by(s, GENERAL, foes, half))
    for size in (INFANTRY, CAPTAIN):
        piles |= when(s.budget >= STRENGTH[size], topped_by(s, size, foes, half))
    return piles


@rule
def legal_actions(s: Position, legal: Array) -> int:
    """Send a pyramid or a tree, and then capture. Only a single fighter may stop short."""
    if s.sent == NONE:
        count = offer_many(legal, 0, 0, s.held[s.turn], KINDS)
        return offer_all(legal, count, FIRST_TREE, trees_in_hand(s, s.turn) & open_trees(s))
    count = offer_many(legal, 0, TAKE, prey(s, 0), KINDS)
    count = offer_all(legal, count, TAKE + HALF, prey(s, 1))
    return offer_if(legal, count, STOP, s.generals_due == 0)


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
