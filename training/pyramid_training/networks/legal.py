"""The actor's last layer on the CPU: its logits, facts and softmax, for the legal actions alone."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from pyramid_envs.bots.networks.policy import action_facts
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.inside import observation_high
from pyramid_envs.kit.position import Array
from pyramid_training.networks import legal_loops as loops
from pyramid_training.networks.legal_loops import FACT, Facts, Listed


def listed_facts(game: Game, wanted: bool) -> Listed:
    """The table of `action_facts` without its gaps; or, if they are not wanted, empty lists."""
    table = action_facts(game) if wanted else np.empty((game.num_actions, 0), np.int64)
    actions, facts = np.nonzero(table >= 0)
    known = np.empty(len(facts), FACT)
    known["fact"], known["entry"] = facts, table[actions, facts]
    known["scale"] = 1 / observation_high(game)[known["entry"]]
    return np.searchsorted(actions, np.arange(len(table) + 1)), known


class LegalChoices:
    """A distribution over each row's legal actions, which are listed end to end.

    `weight` and `bias` have a row for each action, and then one for each kind of fact.
    """

    def __init__(
        self, masks: Array, facts: Facts, hidden: Array, weight: Array, bias: Array
    ) -> None:
        given = hidden, weight[masks.shape[1] :], bias[masks.shape[1] :]
        fact_weights = torch.nn.functional.linear(*map(torch.from_numpy, given)).numpy()
        starts, actions = np.zeros(len(masks) + 1, np.int64), np.empty(masks.size, np.uint32)
        loops.list_legal(masks, starts, actions)
        self.given = (starts, actions), facts, (hidden, weight, bias, fact_weights)
        self.log_probs, self.probs = np.empty((2, starts[-1]), np.float32)
        self.entropies = np.empty(len(masks), np.float32)
        loops.log_softmax(*self.given, self.log_probs, self.probs, self.entropies)

    def draw(self, lots: Array) -> tuple[Array, Array]:
        """Actions drawn by `lots` in [0, 1), and their log-probabilities."""
        (starts, actions), places = self.given[0], np.zeros(len(lots), np.int64)
        loops.draw(starts, self.probs, lots, places)
        return actions[places].astype(np.int64), self.log_probs[places]


class LastLayer(torch.autograd.Function):
    """`apply(actions, *those of LegalChoices)`: the actions' log-probabilities, and entropies."""

    @staticmethod
    def forward(
        ctx: Any, actions: Array, masks: Array, facts: Facts, *inputs: Tensor
    ) -> tuple[Tensor, Tensor]:
        ctx.choices = choices = LegalChoices(masks, facts, *map(as_contiguous, inputs))
        ctx.places = np.empty(len(actions), np.int64)
        loops.find(choices.given[0], actions, ctx.places)
        return torch.from_numpy(choices.log_probs[ctx.places]), torch.from_numpy(choices.entropies)

    @staticmethod
    def backward(ctx: Any, *of_outputs: Tensor) -> tuple[Tensor | None, ...]:
        choices = ctx.choices
        outputs = choices.log_probs, choices.probs, choices.entropies, ctx.places
        legal, facts, inputs = choices.given
        of_inputs = tuple(map(np.zeros_like, inputs))
        loops.gradient(
            legal, facts, inputs, outputs, tuple(map(as_contiguous, of_outputs)), of_inputs
        )
        of_hidden, of_weight, of_bias, of_fact_weights = map(torch.from_numpy, of_inputs)
        if count := of_fact_weights.shape[1]:
            hidden, weight = map(torch.from_numpy, inputs[:2])
            of_hidden.addmm_(of_fact_weights, weight[-count:])
            of_weight[-count:] = of_fact_weights.T @ hidden
            of_bias[-count:] = of_fact_weights.sum(0)
        return None, None, None, of_hidden, of_weight, of_bias


def as_contiguous(tensor: Tensor) -> Array:
    return tensor.detach().contiguous().numpy()
