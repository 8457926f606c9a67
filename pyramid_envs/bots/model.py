"""A live stable-baselines3 model as a bot."""

import inspect
import sys
from typing import Any

import numpy as np

from pyramid_envs.bots.policy import ScoringBot
from pyramid_envs.engine.game import Game
from pyramid_envs.kit.position import Array


def network_of(model: object) -> Any:
    """The policy network of a stable-baselines3 model, or the policy itself; otherwise None."""
    policies = sys.modules.get("stable_baselines3.common.policies")  # loaded if a model exists
    network = getattr(model, "policy", model)
    return network if policies and isinstance(network, policies.BasePolicy) else None


class ModelBot(ScoringBot):
    """Plays with a network's weights as they are at each move, and leaves its generators alone."""

    def __init__(
        self, network: Any, game: Game, seed: int | None = None, deterministic: bool = True
    ) -> None:
        _check_fit(network, game)
        super().__init__(game, seed, deterministic)
        self.network = network

    def _logits(self, observations: Array, masks: Array) -> Array:
        was_training = self.network.training
        self.network.set_training_mode(False)
        try:
            with sys.modules["torch"].no_grad():
                scores = self._scores(self.network.obs_to_tensor(observations)[0], masks)
        finally:
            self.network.set_training_mode(was_training)
        return np.where(masks, scores.cpu().numpy(), -np.inf)

    def _scores(self, observations: Any, masks: Array) -> Any:
        if hasattr(self.network, "q_net"):
            return self.network.q_net(observations)
        wanted = inspect.signature(self.network.get_distribution).parameters
        masking = {"action_masks": masks.astype(bool)} if "action_masks" in wanted else {}
        return self.network.get_distribution(observations, **masking).distribution.logits


def _check_fit(network: Any, game: Game) -> None:
    shape, actions = network.observation_space.shape, getattr(network.action_space, "n", None)
    if (shape, actions) != ((game.observation_size,), game.num_actions):
        raise ValueError(
            f"this model takes observations of shape {shape} and has {actions} actions, but "
            f"{game!r} has shape ({game.observation_size},) and {game.num_actions} actions"
        )
    if hasattr(network, "lstm_actor") or not (
        hasattr(network, "get_distribution") or hasattr(network, "q_net")
    ):
        raise ValueError(
            f"a {type(network).__name__} cannot play by itself: wrap it in an object with an "
            "act(state) method"
        )
