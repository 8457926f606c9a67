"""The smallest runs that reach all of training's compiled loops, for `pyramid-envs warm`."""

import tempfile
from typing import Any

import torch

from pyramid_envs import evaluate
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import definition_of, starts
from pyramid_envs.nn.crafted import inputs_of
from pyramid_envs.nn.policy import action_facts
from pyramid_training.runs.launch import train
from pyramid_training.td.algorithm import TD


def warm_up(game: Game, algorithm: str) -> None:
    config: dict[str, Any] = {
        "game": game.name,
        "algorithm": algorithm,
        "total_timesteps": 32,
        "num_envs": 4,
        algorithm: {"n_steps": 4},
        "evaluation": {"games": 2},
        "device": "cpu",
    }
    if algorithm == "ppo":
        network = {"actor": [8, 8], "critic": [8], "action_facts": action_facts(game).size > 0}
        config |= {
            "network": network,
            "imitation": {"steps": 16},
            "shaping": 1,
            "cancel_luck": True,
        }
    with tempfile.TemporaryDirectory() as folder:
        train(config, folder, quiet=True)
        if algorithm == "td":
            train(config, f"{folder}/dense", {"td.inputs": "observation"}, quiet=True)
            _warm_up_torch(game)


class _Linear(torch.nn.Linear):
    def __init__(self, game: Game) -> None:
        super().__init__(game.observation_size, game.num_players)


def _warm_up_torch(game: Game) -> None:
    """A user's network, and torch's update of a crafted one."""
    model = TD(_Linear, game, num_envs=4, seed=0, device="cpu", threads=1, n_steps=4).learn(16)
    evaluate(model, game, "random", games=2)
    if definition_of(game).encode:
        inputs_of(starts(game, 1))
