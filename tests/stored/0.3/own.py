"""A user's game and network, as the files beside this one knew them."""

import numpy as np
import torch

import pyramid_envs as pe
from pyramid_envs.kit import Feature, GameDefinition, Header, stored, win
from pyramid_training import register_network


class Position(Header):
    heap = stored(np.int8)


def set_up(s, options):
    s.heap = 9


def legal_actions(s, legal):
    legal[0], legal[1] = 0, 1
    return min(2, s.heap)


def apply_action(s, action):
    s.heap -= action + 1
    if s.heap == 0:
        return win(s, s.turn)
    s.player = s.turn = 1 - s.turn


def observe(s, seat, view):
    view[s.heap], view[10] = 1, s.turn == seat


class StoredNetwork(torch.nn.Linear):
    def __init__(self, game):
        super().__init__(game.observation_size, game.num_players)


register_network("stored_network", StoredNetwork)
pe.register(
    "stored_nim",
    GameDefinition(
        title="Nim",
        position=Position,
        set_up=set_up,
        actions=["one", "two"],
        legal_actions=legal_actions,
        apply_action=apply_action,
        features=[Feature("heap", (11,), 1)],
        observe=observe,
    ),
)
