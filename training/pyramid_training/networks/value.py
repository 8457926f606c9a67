"""`pyramid_envs.bots.networks.value_network` in torch, for learning."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.policies import BaseModel
from torch import Tensor, nn

from pyramid_envs.bots.networks.value_network import (
    EVERYONE,
    NEXT,
    OWN,
    ValueNetwork,
    tensor_shapes,
)
from pyramid_envs.engine.game import Game
from pyramid_envs.kit.inputs import MAX_INPUTS
from pyramid_envs.kit.position import Array
from pyramid_training.networks import value_loops

_TYPICAL_INPUTS = 30  # in a seat's list
_IMPOSSIBLE = -1e9  # the logit of a seat that is out


class ValuePolicy(BaseModel):
    """It starts as the game's standing, since the logit's own weights are zero."""

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        game: Game,
        net_arch: list[int],
        rng: np.random.Generator,
    ) -> None:
        super().__init__(observation_space, action_space)
        self.game = game
        shapes = tensor_shapes(game, *net_arch)
        first = {name: np.zeros(shape) for name, shape in shapes.items()}
        first["seat"] = rng.normal(0, 0.5 / _TYPICAL_INPUTS**0.5, shapes["seat"])
        first["table"] = rng.normal(0, (1 / net_arch[0]) ** 0.5, shapes["table"])
        first["standing"] += 1
        self.weights = nn.ParameterDict(
            {k: torch.tensor(v, dtype=torch.float32) for k, v in first.items()}
        )

    def network(self) -> ValueNetwork:
        """A copy, which plays without torch."""
        arrays = {name: value.detach().cpu().numpy().copy() for name, value in self.weights.items()}
        return ValueNetwork(self.game, arrays)

    def forward(self, inputs: Array, playing: Tensor, following: Tensor) -> Tensor:
        """Logits. All four are [row, seat], and `following` is the next seat in after each."""
        w, (rows, seats) = self.weights, playing.shape
        listed = listed_sums if self.device.type == "cpu" else padded_sums
        units = listed(inputs.ravel(), w["seat"], w["seat_bias"]).relu_()
        table = w["table"].unbind()
        first_seats = torch.arange(0, rows * seats, seats, device=self.device)[:, None]
        next_units = units.index_select(0, (first_seats + following).flatten())
        shared = w["table_bias"]
        if seats > 2:
            mean = (units.view(rows, seats, -1) * playing[..., None]).sum(1) / playing.sum(1, True)
            shared = shared.addmm(mean, table[EVERYONE]).repeat_interleave(seats, 0)
        hidden = shared.addmm(units, table[OWN]).addmm_(next_units, table[NEXT]).relu_()
        standing = torch.tensor(inputs["standing"], dtype=torch.float32, device=self.device)
        logits = (hidden @ w["logit"]).view(rows, seats) + w["standing"] * standing
        return logits.where(playing, _IMPOSSIBLE)


def padded_sums(inputs: Array, weight: Tensor, bias: Tensor) -> Tensor:
    """The seat layer before its activation, for each list of inputs, on any device."""
    listed = np.arange(MAX_INPUTS) < inputs["count"][:, None]
    index, value = (
        torch.as_tensor(np.where(listed, inputs[name], 0).astype(kind), device=weight.device)
        for name, kind in (("index", np.int64), ("value", np.float32))
    )
    # Not embedding_bag, whose gradient on a GPU is summed in no fixed order.
    return torch.einsum("li,liu->lu", value, nn.functional.embedding(index, weight)) + bias


class _ListedSums(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Array, weight: Tensor, bias: Tensor) -> Tensor:
        ctx.inputs, ctx.shape = inputs, weight.shape
        sums = torch.empty(len(inputs), len(bias))
        value_loops.add_rows(inputs, weight.detach().numpy(), bias.detach().numpy(), sums.numpy())
        return sums

    @staticmethod
    def backward(ctx: Any, of_sums: Tensor) -> tuple[None, Tensor, Tensor]:
        of_weight = torch.zeros(ctx.shape)
        value_loops.add_gradient(ctx.inputs, of_sums.contiguous().numpy(), of_weight.numpy())
        return None, of_weight, of_sums.sum(0)


listed_sums = _ListedSums.apply  # `padded_sums` on the CPU, straight from the lists
