"""Bots that play by a policy's logits."""

from abc import abstractmethod

import numpy as np

from pyramid_envs.bots.base import BuiltInBot
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import (
    check_fit,
)
from pyramid_envs.engine.positions import Positions
from pyramid_envs.engine.streams import draw_uniforms
from pyramid_envs.kit.position import Array
from pyramid_envs.nn.policy import Policy, softmax


class ScoringBot(BuiltInBot):
    """Plays the action with the highest logit, or samples from the softmax."""

    def __init__(self, game: Game, seed: int | None = None, deterministic: bool = True) -> None:
        super().__init__(game, seed)
        self._deterministic = deterministic

    @abstractmethod
    def _logits(self, observations: Array, masks: Array) -> Array:
        """One row for each observation, with minus infinity for illegal actions."""

    def probabilities(self, positions: Positions) -> Array:
        return softmax(self._logits(positions.observation(), positions.action_mask()))

    def strategy(self, positions: Positions) -> Array:
        """[row, action]: the probability with which `choose` takes it."""
        chances = self.probabilities(positions)
        likeliest = np.arange(self.game.num_actions) == chances.argmax(axis=1)[:, None]
        return likeliest if self._deterministic else chances

    def choose(self, positions: Positions, streams: Array) -> Array:
        logits = self._logits(positions.observation(), positions.action_mask())
        best = logits.max(axis=1, keepdims=True)
        if not np.isfinite(best).all():
            raise ValueError("the policy's output is not a finite number")
        if self._deterministic:
            return logits.argmax(axis=1)
        draws = draw_uniforms(streams)
        running = np.exp(logits - best).cumsum(axis=1)
        return (running > draws[:, None] * running[:, -1:]).argmax(axis=1)


class PolicyBot(ScoringBot):
    def __init__(
        self, policy: Policy, game: Game, seed: int | None = None, deterministic: bool = True
    ) -> None:
        check_fit("this policy", policy.game, game)
        super().__init__(game, seed, deterministic)
        self.policy = policy

    def _logits(self, observations: Array, masks: Array) -> Array:
        return self.policy.logits(observations, masks)
