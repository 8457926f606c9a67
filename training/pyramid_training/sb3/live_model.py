"""A model that is still learning, as a bot."""

import copy
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback

from pyramid_envs.bots.base import Bot
from pyramid_envs.bots.factory import make_bot
from pyramid_envs.bots.models import model_bot
from pyramid_envs.bots.own_game import trained_on
from pyramid_envs.bots.policies import PolicyBot
from pyramid_envs.engine.game import Game
from pyramid_envs.nn.normaliser import Normaliser
from pyramid_training.sb3.mlp import plain_policy
from pyramid_training.sb3.sparse.packing import sampling_bot


def game_of(callback: BaseCallback) -> Game:
    if (game := trained_on(callback.model)) is None:
        raise ValueError(f"{type(callback).__name__} needs a model that learns a pyramid-envs game")
    return game


def frozen_bot(model: Any, game: Game, deterministic: bool) -> Bot:
    """The quickest bot that plays as the model now does, however that goes on to learn."""
    if hasattr(model, "value_network"):  # TD
        return make_bot(model, game, 0)
    if policy := plain_policy(model, game):
        return PolicyBot(policy, game, 0) if deterministic else sampling_bot(policy)
    # Not needed for play; and a distribution left by an update cannot be copied.
    distribution = getattr(getattr(model.policy, "action_dist", None), "distribution", None)
    left_out = {id(x): None for x in (getattr(model.policy, "optimizer", None), distribution)}
    network, normaliser = copy.deepcopy((model.policy, Normaliser.of(model)), left_out)
    network.set_training_mode(False)
    return model_bot(network, normaliser, game, 0, deterministic)


def check_that_it_can_play(callback: BaseCallback, game: Game) -> None:
    """At a step: refuse a model that is shown anything else than a bot would be."""
    if (given := callback.locals.get("new_obs")) is not None:
        (state,) = callback.training_env.get_attr("game_state", 0)
        seen = Normaliser.of(callback.model)(state.observation())
        alike = isinstance(given, np.ndarray) and given[0].shape == seen.shape
        if not (alike and np.allclose(given[0], seen, atol=1e-5)):
            raise ValueError(
                f"{type(callback).__name__} cannot play this model as a bot, since a wrapper other "
                "than VecNormalize changes its observations. Make that change in the policy's "
                "features extractor instead"
            )
    make_bot(callback.model, game)  # refuses a kind of policy that cannot play


def has_passed(interval: int, before: int, now: int) -> bool:
    """Whether the steps have reached a multiple of `interval` between two counts."""
    return now // interval > before // interval
