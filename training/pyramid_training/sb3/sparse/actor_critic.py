"""PPO's actor and critic on the CPU. Logits, facts and softmax are for the legal actions alone."""

from typing import NamedTuple

import numpy as np

from pyramid_envs.kit.position import Array
from pyramid_envs.parallel.large_arrays import reused_empty
from pyramid_training.sb3.sparse import action_loops as loops
from pyramid_training.sb3.sparse.action_loops import FACT, TERM, Choices, Facts
from pyramid_training.sb3.sparse.layer_loops import Layer
from pyramid_training.sb3.sparse.layers import MlpPass, Observations


def listed_facts(table: Array, divisors: Array) -> Facts:
    """A table like that of `action_facts`, without its gaps."""
    actions, facts = np.nonzero(table >= 0)
    known = np.empty(len(facts), FACT)
    known["kind"], known["entry"] = facts, table[actions, facts]
    known["scale"] = 1 / divisors[known["entry"]]
    return Facts(table.shape[1], np.searchsorted(actions, np.arange(len(table) + 1)), known)


class SparseModel(NamedTuple):
    """The actor's last layer has an output for each action, and then one for each kind of fact."""

    actor: list[Layer]
    critic: list[Layer]
    is_relu: bool
    scale: Array
    facts: Facts


class ForwardPass:
    """What a model makes of some int8 observations, kept for the way back."""

    def __init__(self, model: SparseModel, observations: Array) -> None:
        self._model, self._observations = model, observations
        self._inputs = Observations.of(observations, model.scale)

    def values(self) -> Array:
        rows = len(self._observations)
        wanted = np.arange(rows + 1), np.zeros(rows, np.uint32)
        self._critic = MlpPass(self._model.critic, self._model.is_relu, self._inputs, wanted)
        return self._critic.outputs

    def draw(self, masks: Array, uniforms: Array) -> tuple[Array, Array]:
        """Actions drawn by `uniforms` in [0, 1), and their log-probabilities."""
        choices, places = self._choose_among(masks), np.zeros(len(uniforms), np.int64)
        loops.draw(choices, uniforms, places)
        return choices.outputs[places].astype(np.int64), choices.log_probs[places]

    def evaluate(self, masks: Array, actions: Array) -> tuple[Array, Array, Array]:
        """Values, the log-probabilities of these legal actions, and entropies."""
        self._choices, self._places = self._choose_among(masks), np.empty(len(actions), np.int64)
        loops.find(self._choices, actions, self._places)
        return self.values(), self._choices.log_probs[self._places], self._choices.entropies

    def find_gradient(self, of_evaluated: Array, of_model: SparseModel) -> None:
        """From those of the three that `evaluate` gave. `of_model` comes in as zeros."""
        of_values, of_chosen, of_entropies = of_evaluated
        of_outputs = np.zeros_like(self._actor.outputs)
        chosen = self._places
        loops.gradient(self._choices, self._terms, chosen, of_chosen, of_entropies, of_outputs)
        self._critic.find_gradient(of_values, of_model.critic)
        self._actor.find_gradient(of_outputs, of_model.actor)

    def _choose_among(self, masks: Array) -> Choices:
        facts, rows, legal = self._model.facts, len(masks), int(np.count_nonzero(masks))
        room = legal + rows * facts.kinds + 1  # a list's next place is written to as well
        by_row = np.empty(rows + 1, np.int64), np.empty(rows, np.int64), np.empty(rows, np.float32)
        choices = Choices(*by_row, np.empty(room, np.uint32), *np.empty((2, room), np.float32))
        terms, places = reused_empty((legal * facts.kinds + 1,), TERM), np.full(facts.kinds, -1)
        count = loops.list_outputs(masks, self._observations, facts, choices, terms, places)
        self._terms, wanted = terms[:count], (choices.starts, choices.outputs)
        self._actor = MlpPass(self._model.actor, self._model.is_relu, self._inputs, wanted)
        loops.log_softmax(self._actor.outputs, self._terms, choices)
        return choices
