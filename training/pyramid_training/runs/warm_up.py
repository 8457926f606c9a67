"""The smallest runs that reach all of training's compiled loops, for `pyramid-envs warm`."""

import tempfile
from typing import Any

from pyramid_envs.bots.networks.policy import action_facts
from pyramid_envs.engine.game import Game
from pyramid_training.runs.launch import train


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
