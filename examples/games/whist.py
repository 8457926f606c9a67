"""Whist for two pairs, with open hands. Try `pyramid-envs --import whist.py play whist`."""

from dataclasses import replace

import numpy as np

import pyramid_envs as pe
from pyramid_envs.kit import (
    CHANCE,
    Board,
    Feature,
    GameDefinition,
    Header,
    finish,
    rule,
    seat_after,
    steps_to,
    stored,
)

SUMMARY = """The traditional English game, with five cards each, all face up.
Seats 0 and 2 play against seats 1 and 3.

Each seat plays a card to a trick, of the suit that was led if it can. The highest spade takes the
trick, or else the highest card of that suit, and leads to the next one.

The pair with more tricks wins."""

SUITS, RANKS = ["spades", "hearts", "diamonds", "clubs"], ["ten", "jack", "queen", "king", "ace"]
CARDS = [f"{rank} of {suit}" for suit in SUITS for rank in RANKS]
SEATS, HAND, DECK, TRUMPS, NOBODY = 4, len(RANKS), len(CARDS), 0, -1


class Position(Header):
    hands = stored(np.int8, len(SUITS), HAND)  # [suit, rank]: who holds the card
    trick = stored(np.int8, len(SUITS), HAND)  # who has played it to this trick
    led = stored(np.int8)  # the trick's suit, or -1
    tricks = stored(np.int8, SEATS, per_seat=True)  # those of the seat and its partner


def set_up(s, options):
    s.hands[:], s.trick[:], s.led, s.player = NOBODY, NOBODY, -1, CHANCE


def chance_outcomes(s, outcomes):  # the cards that are still to deal
    count = 0
    for card in range(DECK):
        if s.hands.flat[card] == NOBODY:
            outcomes[count] = card
            count += 1
    return count


def apply_chance(s, card):
    s.hands.flat[card] = s.turn
    s.turn = seat_after(s, s.turn, 1)
    if NOBODY not in s.hands:
        s.player = s.turn


def legal_actions(s, legal):
    must_follow, count = s.led >= 0 and s.turn in s.hands[s.led], 0
    for card in range(DECK):
        if s.hands.flat[card] == s.turn and (card // HAND == s.led or not must_follow):
            legal[count] = card
            count += 1
    return count


@rule
def taker(s):
    """The seat whose card is the best in the trick so far."""
    for suit in (TRUMPS, s.led):
        for rank in range(HAND - 1, -1, -1):
            if s.trick[suit, rank] != NOBODY:
                return s.trick[suit, rank]
    return NOBODY


def apply_action(s, card):
    s.hands.flat[card], s.trick.flat[card] = NOBODY, s.turn
    if s.led < 0:
        s.led = card // HAND
    s.turn = seat_after(s, s.turn, 1)
    if s.decisions % SEATS == SEATS - 1:
        s.turn = taker(s)
        s.tricks[s.turn] += 1
        s.tricks[seat_after(s, s.turn, 2)] += 1  # partners have one score
        s.trick[:], s.led = NOBODY, -1
    if s.decisions + 1 == DECK:
        return finish(s, s.tricks)
    s.player = s.turn


def observe(s, seat, view):
    cards, rest = view[: 2 * SEATS * DECK].reshape(2, SEATS, DECK), view[2 * SEATS * DECK :]
    for card in range(DECK):
        for part, holder in enumerate((s.hands.flat[card], s.trick.flat[card])):
            if holder != NOBODY:
                cards[part, steps_to(s, seat, holder), card] = 1
    rest[steps_to(s, seat, s.turn)] = 1
    if s.led >= 0:
        rest[4 + s.led] = rest[8 + steps_to(s, seat, taker(s))] = 1
    rest[12], rest[13] = s.tricks[seat], s.tricks[seat_after(s, seat, 1)]


HOLDERS = {seat: seat for seat in range(SEATS)}
TRICK = Board("trick", empty=NOBODY, pieces=HOLDERS, rows=SUITS, columns=RANKS)
HANDS = replace(TRICK, field="hands", cell_of=lambda card: divmod(card, HAND))

pe.register("whist", GameDefinition(
    title="Whist", summary=SUMMARY, min_players=SEATS, position=Position,
    set_up=set_up, actions=CARDS, legal_actions=legal_actions, apply_action=apply_action,
    chance_names=[f"deal the {card}" for card in CARDS], chance_outcomes=chance_outcomes,
    apply_chance=apply_chance, observe=observe, most_moves=HAND, features=[
        Feature("cards", (2, SEATS, DECK), 1, "The hands from mine on, and then the trick."),
        Feature("turn", (SEATS,), 1), Feature("led", (len(SUITS),), 1),
        Feature("taker", (SEATS,), 1, "Whose card is the best in the trick."),
        Feature("tricks", (2,), HAND, "Ours, and theirs.")], boards=[HANDS, TRICK]))  # fmt: skip
