"""Leduc poker, by Southey and others. Try `pyramid-envs --import leduc.py play leduc`."""

import numpy as np

import pyramid_envs as pe
from pyramid_envs.kit import CHANCE, Board, Feature, GameDefinition, Header, divide, rule, stored

SUMMARY = """A small poker, with two jacks, two queens and two kings.
Each seat antes a chip and gets a card.

There are two rounds of betting, with a shared card turned up between them. A round allows two
raises, of 2 chips in the first and 4 in the second. A pair wins, or else the higher card.

A return of 1 is 13 chips, the most that can be won. In the picture, a disc marks a seat's card and
a 2 the shared one. Among the bets, 1 is a call and 2 a raise."""
RANKS, SUITS, MOST = ["jack", "queen", "king"], ["hearts", "spades"], 13
FOLD, CALL, RAISE = range(3)
DECK, SHARED = -1, 2  # where a card is, if no seat holds it


class Position(Header):
    cards = stored(np.int8, 3, 2)  # [rank, suit]: where it is
    stake = stored(np.int8, 2, per_seat=True)
    bets = stored(np.int8, 2, 4)  # [round, move]: CALL, RAISE, or 0 if it has not been made


def set_up(s, options):
    s.cards[:], s.stake[:], s.player = DECK, 1, CHANCE


def chance_outcomes(s, outcomes):
    count = 0
    for card in range(6):
        if s.cards.flat[card] == DECK:
            outcomes[count] = card
            count += 1
    return count


def apply_chance(s, card):  # seat 0's card, seat 1's, or the shared one
    s.cards.flat[card] = SHARED if s.decisions else s.turn
    s.turn = 0 if s.decisions else 1 - s.turn
    s.player = CHANCE if s.turn else 0


@rule
def rank_at(s, place):  # or -1
    for card in range(6):
        if s.cards.flat[card] == place:
            return card // 2
    return -1


@rule
def this_round(s):  # its number, its moves so far, and how many of those were raises
    second, moves, raises = int(rank_at(s, SHARED) >= 0), 0, 0
    for bet in s.bets[second]:
        moves, raises = moves + (bet > 0), raises + (bet == RAISE)
    return second, moves, raises


def legal_actions(s, legal):
    raises = this_round(s)[2]
    first, last = FOLD if raises else CALL, RAISE if raises < 2 else CALL
    for action in range(first, last + 1):
        legal[action - first] = action
    return last + 1 - first


@rule
def pay(s, chips):  # to seat 0
    divide(s, (MOST + chips, MOST - chips))


def apply_action(s, action):
    second, moves, _ = this_round(s)
    if action == FOLD:
        return pay(s, s.stake[1] if s.turn else -s.stake[0])
    s.bets[second, moves] = action
    s.stake[s.turn] = s.stake[1 - s.turn] + (2 + 2 * second) * (action == RAISE)
    if action == RAISE or moves == 0:
        s.player = s.turn = 1 - s.turn
    elif not second:
        s.player = CHANCE
    else:
        mine, theirs, shared = rank_at(s, 0), rank_at(s, 1), rank_at(s, SHARED)
        lead = mine + 3 * (mine == shared) - theirs - 3 * (theirs == shared)
        pay(s, np.sign(lead) * s.stake[0])


def conceal(s, seat):  # the other seat's card might be anywhere in the deck
    for card in range(6):
        if s.cards.flat[card] == 1 - seat:
            s.cards.flat[card] = DECK


def observe(s, seat, view):
    view[rank_at(s, seat) + 1] = view[4 + rank_at(s, SHARED) + 1] = 1
    for move in range(8):
        view[8 + move], view[16 + move] = s.bets.flat[move] == CALL, s.bets.flat[move] == RAISE
    view[24], view[25] = seat, s.player == seat


pe.register("leduc", GameDefinition(
    title="Leduc Poker", summary=SUMMARY, position=Position, set_up=set_up, conceal=conceal,
    actions=["fold", "call", "raise"], legal_actions=legal_actions, apply_action=apply_action,
    chance_names=[f"{rank} of {suit}" for rank in RANKS for suit in SUITS],
    chance_outcomes=chance_outcomes, apply_chance=apply_chance, observe=observe,
    boards=[Board("cards", empty=DECK, pieces={0: 0, 1: 1}, rows=RANKS, columns=SUITS),
            Board("bets", empty=0, rows=["round 1", "round 2"])], features=[
        Feature("ranks", (2, 4), 1, "Of my card and the shared one: none, jack, queen or king."),
        Feature("bets", (2, 2, 4), 1, "The calls and then the raises, by round and move."),
        Feature("second", (1,), 1, "I bet second."), Feature("mine", (1,), 1)]))  # fmt: skip
