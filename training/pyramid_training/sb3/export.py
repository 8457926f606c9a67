"""A trained model in stable-baselines3's own format."""

import copy
import io
from typing import Any

from stable_baselines3.common.base_class import BaseAlgorithm

from pyramid_envs.engine.game import Game
from pyramid_envs.envs.common import observation_box
from pyramid_training.compute.generators import seeded_torch
from pyramid_training.fact_policy import FactPolicy
from pyramid_training.sb3.mlp import plain_policy, set_weights


def model_file(model: BaseAlgorithm, game: Game) -> bytes:
    """What `save` writes. A plain MLP loads without our classes, since its weights scale too."""
    saved: Any = copy.copy(model)
    saved.observation_space = copy.copy(observation_box(game))  # of Gymnasium's own class
    if (
        type(model.policy) is FactPolicy
        and not model.policy.facts
        and (plain := plain_policy(model, game))
    ):
        saved.policy_class = saved.policy_aliases["MlpPolicy"]
        saved.policy_kwargs = {
            k: x for k, x in model.policy_kwargs.items() if k not in ("facts", "game")
        }
        spaces = saved.observation_space, saved.action_space
        with seeded_torch(0):
            saved.policy = saved.policy_class(*spaces, saved.lr_schedule, **saved.policy_kwargs)
        set_weights(saved.policy, plain)
    saved.save(content := io.BytesIO())
    return content.getvalue()
