"""Trained networks, played with NumPy alone."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from pyramid_envs.bots.base import BuiltInBot, check_fit
from pyramid_envs.core.game import Game
from pyramid_envs.core.position import Array
from pyramid_envs.core.state import State

Layers: TypeAlias = list[tuple[Array, Array]]  # float32 weight[out, in] and bias[out]

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "relu": lambda x: np.maximum(x, 0, out=x),
    "tanh": lambda x: np.tanh(x, out=x),
}


@dataclass(frozen=True, eq=False)
class Policy:
    """Two MLPs over an observation divided by its upper bounds."""

    game: Game
    actor: Layers
    critic: Layers
    activation: str
    shaping: float = 0.0  # the critic learnt the return less this times the game's own estimate

    def logits(self, observations: Array, masks: Array) -> Array:
        return np.where(masks, self._run(self.actor, observations), -np.inf)

    def probabilities(self, observations: Array, masks: Array) -> Array:
        logits = self.logits(observations, masks)
        weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
        return weights / weights.sum(axis=-1, keepdims=True)

    def value(self, state: State) -> float:
        """The return that the critic expects for the seat to move."""
        learnt = self._run(self.critic, state.observation()).item()
        return learnt + self.shaping * self.game._estimates(state._array)[0, state.current_player]

    def _run(self, layers: Layers, observations: Array) -> Array:
        x = np.divide(observations, self.game._observation_high, dtype=np.float32)
        for weight, bias in layers[:-1]:
            x = ACTIVATIONS[self.activation](x @ weight.T + bias)
        weight, bias = layers[-1]
        return x @ weight.T + bias


class ScoringBot(BuiltInBot):
    """Plays the action with the highest logit, or samples from the softmax."""

    def __init__(self, game: Game, seed: int | None = None, deterministic: bool = True) -> None:
        super().__init__(game, seed)
        self._deterministic = deterministic

    @abstractmethod
    def _logits(self, observations: Array, masks: Array) -> Array:
        """One row for each observation, with minus infinity for illegal actions."""

    def _choose(self, positions: Array, rows: Array, streams: Array) -> Array:
        logits = self._logits(*self._game._views(positions, rows, positions["player"][rows]))
        best = logits.max(axis=1, keepdims=True)
        if not np.isfinite(best).all():
            raise ValueError("the policy's output is not a finite number")
        if self._deterministic:
            return logits.argmax(axis=1)
        draws = np.empty(len(rows))
        self._game._scripted.draw_uniform(streams, rows, draws)
        running = np.exp(logits - best).cumsum(axis=1)
        return (running > draws[:, None] * running[:, -1:]).argmax(axis=1)


class PolicyBot(ScoringBot):
    def __init__(
        self, policy: Policy, game: Game, seed: int | None = None, deterministic: bool = True
    ) -> None:
        check_fit("this policy", policy.game, game)
        super().__init__(game, seed, deterministic)
        self._policy = policy

    def _logits(self, observations: Array, masks: Array) -> Array:
        return self._policy.logits(observations, masks)
