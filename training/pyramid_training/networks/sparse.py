"""A network's first and last layers on the CPU, without their wasted work.

Most entries of an observation are 0, and most actions are illegal. These functions skip both, and
give the results and gradients of the dense layers.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, linear

from pyramid_envs.kit.position import Array
from pyramid_training.networks import sparse_loops as loops
from pyramid_training.networks.sparse_loops import Facts, Listed


def list_nonzero(matrix: Array) -> Listed:
    starts, columns = np.zeros(len(matrix) + 1, np.int32), np.empty(matrix.size, np.int32)
    loops.list_nonzero(matrix, starts, columns)
    return starts, columns[: starts[-1]]


class SparseInputs:
    """A batch of int8 observations times `scale`, which a linear layer takes for a tensor."""

    def __init__(self, observations: Array, scale: Array) -> None:
        self._width = len(scale)
        self._starts, self._columns = list_nonzero(observations)
        self._entries = np.empty(len(self._columns), np.float32)
        loops.scaled_entries(observations, scale, self._starts, self._columns, self._entries)

    @classmethod
    def __torch_function__(cls, function: object, _: object, args: Any, __: object = None) -> Any:
        if function is not linear:
            return NotImplemented
        return FirstLayer.apply(*args)  # type: ignore[no-untyped-call]

    def times(self, dense: Tensor) -> Tensor:
        return _product(self._starts, self._columns, self._entries, dense)

    def transposed_times(self, dense: Tensor) -> Tensor:
        return _product(*self._transposed, dense)

    @cached_property
    def _transposed(self) -> tuple[Array, Array, Array]:
        starts = np.zeros(self._width + 1, np.int32)
        np.bincount(self._columns, minlength=self._width).cumsum(out=starts[1:])
        rows, entries = np.empty_like(self._columns), np.empty_like(self._entries)
        loops.transpose(self._starts, self._columns, self._entries, starts.copy(), rows, entries)
        return starts, rows, entries


class FirstLayer(torch.autograd.Function):
    """A linear layer, which is quickest with `weight` stored by column."""

    @staticmethod
    def forward(ctx: Any, inputs: SparseInputs, weight: Tensor, bias: Tensor) -> Tensor:
        ctx.inputs = inputs
        return inputs.times(weight.T).add_(bias)

    @staticmethod
    def backward(ctx: Any, of_sums: Tensor) -> tuple[None, Tensor, Tensor]:
        return None, ctx.inputs.transposed_times(of_sums).T, of_sums.sum(0)


class LastLayer(torch.autograd.Function):
    """A linear layer, the weighing of facts and a softmax, for the legal actions alone."""

    @staticmethod
    def forward(ctx: Any, masks: Array, facts: Facts, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        ctx.given = list_nonzero(masks), facts, tuple(map(_array, inputs))
        ctx.outputs = np.empty(masks.shape, np.float32), np.empty(len(masks), np.float32)
        loops.legal_log_softmax(*ctx.given, *ctx.outputs)
        return torch.from_numpy(ctx.outputs[0]), torch.from_numpy(ctx.outputs[1])

    @staticmethod
    def backward(ctx: Any, *of_outputs: Tensor) -> tuple[Tensor | None, ...]:
        legal, facts, inputs = ctx.given
        outputs = (*ctx.outputs, *map(_array, of_outputs))
        of_inputs = [torch.zeros(array.shape) for array in inputs]
        loops.last_layer_gradient(legal, facts, inputs, outputs, tuple(map(_array, of_inputs)))
        return None, None, *of_inputs


class LegalChoices(NamedTuple):
    """`LastLayer`'s outputs, in place of a masked Categorical. Illegal logits are not set."""

    logits: Tensor
    entropies: Tensor

    def log_prob(self, actions: Tensor) -> Tensor:
        return self.logits.gather(1, actions[:, None])[:, 0]

    def entropy(self) -> Tensor:
        return self.entropies


def _product(starts: Array, columns: Array, entries: Array, dense: Tensor) -> Tensor:
    """Of torch's ways to multiply a sparse matrix by a dense one, this is the quick one."""
    return embedding_bag(
        torch.from_numpy(columns),
        dense.detach().contiguous(),
        torch.from_numpy(starts),
        mode="sum",
        per_sample_weights=torch.from_numpy(entries),
        include_last_offset=True,
    )


def _array(tensor: Tensor) -> Array:
    return tensor.detach().contiguous().numpy()
