"""Pig: roll a die as often as you dare. Try `pyramid-envs --import pig.py play pig`."""

import numpy as np

import pyramid_envs as pe
from pyramid_envs.kit import CHANCE, Feature, GameDefinition, Header, seat_after, stored, win

GOAL, SEATS = 100, 4
ROLL, HOLD = 0, 1


class Position(Header):
    score = stored(np.int8, SEATS, per_seat=True)
    turn_total = stored(np.int8)


def legal_actions(s, legal):
    if s.score[s.turn] + s.turn_total >= GOAL:
        legal[0] = HOLD
        return 1
    legal[0], legal[1] = ROLL, HOLD
    return 2


def apply_action(s, action):
    if action == ROLL:
        s.player = CHANCE
        return
    s.score[s.turn] += s.turn_total
    s.turn_total = 0
    if s.score[s.turn] >= GOAL:
        return win(s, s.turn)
    s.player = s.turn = seat_after(s, s.turn, 1)


def apply_chance(s, outcome):
    pips = outcome + 1
    if pips == 1:
        s.turn_total = 0
        s.turn = seat_after(s, s.turn, 1)
    else:
        s.turn_total += pips
    s.player = s.turn


def observe(s, seat, view):
    for place in range(s.num_players):
        other = seat_after(s, seat, place)
        view[place] = s.score[other]
        view[SEATS + place] = other == s.turn
    view[2 * SEATS], view[2 * SEATS + 1] = s.turn_total, s.player == CHANCE


pe.register("pig", GameDefinition(
    title="Pig", max_players=SEATS, position=Position, actions=["roll", "hold"],
    legal_actions=legal_actions, apply_action=apply_action, apply_chance=apply_chance,
    chance_names=[f"die {pips}" for pips in range(1, 7)], observe=observe, features=[
        Feature("score", (SEATS,), GOAL + 5), Feature("turn", (SEATS,), 1),
        Feature("turn_total", (1,), GOAL + 5), Feature("rolling", (1,), 1)]))  # fmt: skip
