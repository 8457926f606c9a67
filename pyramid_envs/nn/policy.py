"""Trained networks, played with NumPy alone."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from typing import TypeAlias

import numpy as np

from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import (
    are_in,
    definition_of,
    estimates,
    observation_high,
)
from pyramid_envs.engine.partners import partners
from pyramid_envs.engine.positions import Positions
from pyramid_envs.engine.state import State
from pyramid_envs.kit.position import Array

Layers: TypeAlias = list[tuple[Array, Array]]  # float32 weight[out, in] and bias[out]

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "relu": lambda x: np.maximum(x, 0, out=x),
    "tanh": lambda x: np.tanh(x, out=x),
}


@cache
def action_facts(game: Game) -> Array:
    """[action, fact]: the entry of the observation that holds this fact about this action, or -1.

    A game yields, action by action, a dict of named groups of entries. It may stop early.
    """
    rows: list[dict[str, Array]] = []
    if facts_of := definition_of(game).action_facts:
        rows += facts_of(game.unflatten(np.arange(game.observation_size)))
    sizes = {name: np.size(group) for row in rows for name, group in row.items()}
    starts = dict(zip(sizes, accumulate(sizes.values(), initial=0), strict=False))
    table = np.full((game.num_actions, sum(sizes.values())), -1)
    for action, row in enumerate(rows):
        for name, group in row.items():
            table[action, starts[name] : starts[name] + sizes[name]] = np.ravel(group)
    return table


@dataclass(frozen=True, eq=False)
class Policy:
    """Two MLPs over an observation divided by its upper bounds.

    The actor gives a logit for each action, and may go on to give a weight for each action fact.
    """

    game: Game
    actor: Layers
    critic: Layers
    activation: str
    shaping: float = 0.0  # the critic learnt the return less this times the game's own estimate

    def __post_init__(self) -> None:
        size, actions = self.game.observation_size, self.game.num_actions
        if (taken := self.actor[0][0].shape[1]) != size:
            raise ValueError(f"it takes observations of {taken} entries, not {size}")
        outputs = len(self.actor[-1][1])
        if outputs != actions and outputs != actions + action_facts(self.game).shape[1]:
            raise ValueError(f"it has {outputs} outputs, where the game has {actions} actions")

    @property
    def weighs_facts(self) -> bool:
        return len(self.actor[-1][1]) > self.game.num_actions

    @property
    def tensors(self) -> dict[str, Array]:
        """By their names in a policy file."""
        return {
            f"{name}.{depth}.{part}": tensor
            for name, layers in {"actor": self.actor, "critic": self.critic}.items()
            for depth, layer in enumerate(layers)
            for part, tensor in zip(("weight", "bias"), layer, strict=True)
        }

    def logits(self, observations: Array, masks: Array) -> Array:
        outputs = self._run(self.actor, observations)
        logits, weights = np.split(outputs, [self.game.num_actions], axis=-1)
        if self.weighs_facts:
            *rows, actions = masks.nonzero()
            sources = action_facts(self.game)[actions]
            facts = observations[*(row[:, None] for row in rows), sources] * (sources >= 0)
            facts = facts / observation_high(self.game)[sources]
            logits[*rows, actions] += (facts * weights[*rows]).sum(axis=-1)
        return np.where(masks, logits, -np.inf)

    def probabilities(self, observations: Array, masks: Array) -> Array:
        return softmax(self.logits(observations, masks))

    def priors_and_values(self, positions: Positions) -> tuple[Array, Array]:
        """The critic speaks for the mover and its partners. The others still in share the rest."""
        seen, movers = (
            positions.observation(),
            (np.arange(len(positions)), positions.current_player),
        )
        own = self._run(self.critic, seen)[:, 0].astype(float)
        if self.shaping:
            own += self.shaping * estimates(positions)[movers]
        paid, playing = positions.returns(), are_in(positions)
        side = partners(positions.game)[positions.current_player] & playing
        rivals = np.maximum((playing & ~side).sum(axis=1), 1)
        rest = -(paid.sum(axis=1) + own * side.sum(axis=1)) / rivals
        values = np.where(side, own[:, None], np.where(playing, rest[:, None], paid))
        return self.probabilities(seen, positions.action_mask()), values

    def value(self, state: State) -> float:
        """The return that the critic expects for the seat to move."""
        return float(self.priors_and_values(Positions([state]))[1][0, state.current_player])

    def _run(self, layers: Layers, observations: Array) -> Array:
        x = np.divide(observations, observation_high(self.game), dtype=np.float32)
        for weight, bias in layers[:-1]:
            x = ACTIVATIONS[self.activation](x @ weight.T + bias)
        weight, bias = layers[-1]
        return x @ weight.T + bias


def softmax(logits: Array) -> Array:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)
