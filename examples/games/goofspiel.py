"""Goofspiel, by Merrill Flood. Try `pyramid-envs --import goofspiel.py play goofspiel`."""

import numpy as np

import pyramid_envs as pe
from pyramid_envs.kit import CHANCE, Feature, GameDefinition, Header, finish, stored

SUMMARY = """A game of sealed bids. Each seat has the cards 1 to 4, and so has a deck of prizes.

A prize is turned up, and both seats bid a card for it at once. The higher bid scores the prize's
points, and equal bids score nothing. After the last prize, the higher score wins."""
CARDS = 4


class Position(Header):
    prize = stored(np.int8)
    prizes_gone = stored(np.bool_, CARDS)
    score = stored(np.int8, 2, per_seat=True)
    bid = stored(np.int8, 2, per_seat=True)  # the last one. It is secret until both are in
    spent = stored(np.bool_, 2, CARDS, per_seat=True)


def set_up(s, options):
    s.player = CHANCE


def chance_outcomes(s, outcomes):
    left = [card for card in range(CARDS) if not s.prizes_gone[card]]
    for i, card in enumerate(left):
        outcomes[i] = card
    return len(left)


def apply_chance(s, card):
    s.prize, s.prizes_gone[card], s.player = card + 1, True, 0


def legal_actions(s, legal):
    hand = [card for card in range(CARDS) if not s.spent[s.player, card]]
    for i, card in enumerate(hand):
        legal[i] = card
    return len(hand)


def apply_action(s, card):  # the seats bid in turn, and the second bid settles the prize
    s.bid[s.turn] = card + 1
    s.player = s.turn = 1 - s.turn
    if s.turn == 0:
        s.spent[0, s.bid[0] - 1] = s.spent[1, s.bid[1] - 1] = True
        if s.bid[0] != s.bid[1]:
            s.score[s.bid.argmax()] += s.prize
        s.prize, s.player = 0, CHANCE
        if s.prizes_gone.all():
            finish(s, s.score)


def conceal(s, seat):
    if s.turn == 1 and seat == 1:
        s.bid[0] = 0


def observe(s, seat, view):
    for card in range(CARDS):
        view[card], view[CARDS + card] = s.prize == card + 1, s.prizes_gone[card]
        view[2 * CARDS + card], view[3 * CARDS + card] = (
            s.spent[seat, card],
            s.spent[1 - seat, card],
        )
    view[-3], view[-2], view[-1] = s.score[seat], s.score[1 - seat], s.player == seat


pe.register("goofspiel", GameDefinition(
    title="Goofspiel", summary=SUMMARY, position=Position, set_up=set_up, conceal=conceal,
    actions=[f"bid {card + 1}" for card in range(CARDS)], legal_actions=legal_actions,
    apply_action=apply_action, chance_names=[f"prize {card + 1}" for card in range(CARDS)],
    chance_outcomes=chance_outcomes, apply_chance=apply_chance, observe=observe, features=[
        Feature("cards", (4, CARDS), 1, "The prize, those gone, my bids and the other seat's."),
        Feature("scores", (2,), sum(range(CARDS + 1))), Feature("mine", (1,), 1)]))  # fmt: skip
