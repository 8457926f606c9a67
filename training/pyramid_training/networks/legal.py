"""PPO's actor and critic on the CPU. Logits, facts and softmax are for the legal actions alone."""

from typing import NamedTuple

import numpy as np

from pyramid_envs.bots.networks.policy import action_facts
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.inside import observation_high
from pyramid_envs.kit.position import Array
from pyramid_envs.support.large_arrays import reused_empty
from pyramid_training.networks import legal_loops as loops
from pyramid_training.networks.legal_loops import FACT, TERM, Choices, Facts
from pyramid_training.networks.sparse import Observations, Pass
from pyramid_training.networks.sparse_loops import Layer


def listed_facts(game: Game, wanted: bool) -> Facts:
    """The table of `action_facts` without its gaps; or, if they are not wanted, empty lists."""
    table = action_facts(game) if wanted else np.empty((game.num_actions, 0), np.int64)
    actions, facts = np.nonzero(table >= 0)
    known = np.empty(len(facts), FACT)
    known["kind"], known["entry"] = facts, table[actions, facts]
    known["scale"] = 1 / observation_high(game)[known["entry"]]
    return Facts(table.shape[1], np.searchsorted(actions, np.arange(len(table) + 1)), known)


class SparseModel(NamedTuple):
    """The actor's last layer has an output for each action, and then one for each kind of fact."""

    actor: list[Layer]
    critic: list[Layer]
    is_relu: bool
    scale: Array
    facts: Facts


class Assessment:
    """What a model makes of some observations."""

    def __init__(self, model: SparseModel, observations: Array) -> None:
        self._model, self._observations = model, observations
        self._inputs = Observations.of(observations, model.scale)

    def values(self) -> Array:
        rows = len(self._observations)
        wanted = np.arange(rows + 1), np.zeros(rows, np.uint32)
        self._critic = Pass(self._model.critic, self._model.is_relu, self._inputs, wanted)
        return self._critic.outputs

    def draw(self, masks: Array, lots: Array) -> tuple[Array, Array]:
        """Actions drawn by `lots` in [0, 1), and their log-probabilities."""
        choices, places = self._choose_among(masks), np.zeros(len(lots), np.int64)
        loops.draw(choices, lots, places)
        return choices.outputs[places].astype(np.int64), choices.log_probs[places]

    def assess(self, masks: Array, actions: Array) -> tuple[Array, Array, Array]:
        """Values, the log-probabilities of these legal actions, and entropies."""
        self._choices, self._places = self._choose_among(masks), np.empty(len(actions), np.int64)
        loops.find(self._choices, actions, self._places)
        return self.values(), self._choices.log_probs[self._places], self._choices.entropies

    def find_gradient(self, of_assessed: Array, of_model: SparseModel) -> None:
        """From those of the three that `assess` gave. `of_model` comes in as zeros."""
        of_values, of_chosen, of_entropies = of_assessed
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
        self._actor = Pass(self._model.actor, self._model.is_relu, self._inputs, wanted)
        loops.log_softmax(self._actor.outputs, self._terms, choices)
        return choices
