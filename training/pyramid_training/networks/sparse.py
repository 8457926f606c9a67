"""A network's first and last layers on the CPU, without their wasted work.

Most entries of an observation are 0, and most actions are illegal. These functions skip both, and
give the results and gradients of the dense layers.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from pyramid_envs.kit.position import Array
from pyramid_training.networks import sparse_loops as loops


class Listed(NamedTuple):
    """Row `i` of a matrix is not 0 in `columns[starts[i] : starts[i + 1]]`."""

    starts: Array
    columns: Array


def list_nonzero(matrix: Array) -> Listed:
    starts, columns = np.zeros(len(matrix) + 1, np.int32), np.empty(matrix.size, np.int32)
    loops.list_nonzero(matrix, starts, columns)
    return Listed(starts, columns[: starts[-1]])


class SparseInputs:
    """A batch of int8 observations times `scale`, as a sparse matrix."""

    def __init__(self, observations: Array, scale: Array) -> None:
        self._width = len(scale)
        self._listed = list_nonzero(observations)
        self._entries = np.empty(len(self._listed.columns), np.float32)
        loops.scaled_entries(observations, scale, *self._listed, self._entries)

    def times(self, dense: Tensor) -> Tensor:
        return _product(self._listed, self._entries, dense)

    def transposed_times(self, dense: Tensor) -> Tensor:
        return _product(*self._transposed, dense)

    @cached_property
    def _transposed(self) -> tuple[Listed, Array]:
        starts = np.zeros(self._width + 1, np.int32)
        np.bincount(self._listed.columns, minlength=self._width).cumsum(out=starts[1:])
        rows, entries = np.empty_like(self._listed.columns), np.empty_like(self._entries)
        loops.transpose(*self._listed, self._entries, starts.copy(), rows, entries)
        return Listed(starts, rows), entries


class FirstLayer(torch.autograd.Function):
    """A linear layer, which is quickest with `weight` stored by column."""

    @staticmethod
    def forward(ctx: Any, inputs: SparseInputs, weight: Tensor, bias: Tensor) -> Tensor:
        ctx.inputs = inputs
        return inputs.times(weight.T).add_(bias)

    @staticmethod
    def backward(ctx: Any, of_sums: Tensor) -> Any:
        return None, ctx.inputs.transposed_times(of_sums).T, of_sums.sum(0)


def legal_log_softmax(
    legal: Listed, hidden: Tensor, weight: Tensor, bias: Tensor, scores: Tensor
) -> tuple[Array, Array]:
    """Log-probabilities, which are set only for legal actions, and each row's entropy.

    `scores` are added to the logits, unless they are empty.
    """
    log_probs = np.empty((len(hidden), len(bias)), np.float32)
    entropies = np.empty(len(hidden), np.float32)
    loops.legal_log_softmax(
        *legal, *map(_array, (hidden, weight, bias, scores)), log_probs, entropies
    )
    return log_probs, entropies


class LastLayer(torch.autograd.Function):
    """The log-probability of each chosen action, which must be legal, and each entropy."""

    @staticmethod
    def forward(
        ctx: Any,
        legal: Listed,
        chosen: Array,
        hidden: Tensor,
        weight: Tensor,
        bias: Tensor,
        scores: Tensor,
    ) -> tuple[Tensor, Tensor]:
        log_probs, entropies = legal_log_softmax(legal, hidden, weight, bias, scores)
        ctx.inputs = legal, chosen, log_probs, entropies
        ctx.save_for_backward(hidden, weight, bias)
        of_chosen = log_probs[np.arange(len(chosen)), chosen]
        return torch.from_numpy(of_chosen), torch.from_numpy(entropies)

    @staticmethod
    def backward(ctx: Any, of_chosen: Tensor, of_entropies: Tensor) -> Any:
        legal, chosen, log_probs, entropies = ctx.inputs
        hidden, weight, _ = ctx.saved_tensors
        of_logits = np.empty_like(log_probs)
        given = _array(of_chosen), _array(of_entropies)
        loops.logit_gradient(*legal, log_probs, entropies, chosen, *given, of_logits)
        gradients = [torch.zeros(tensor.shape) for tensor in ctx.saved_tensors]
        loops.last_layer_gradient(
            *legal, _array(hidden), _array(weight), of_logits, *map(_array, gradients)
        )
        of_scores = torch.from_numpy(of_logits) if ctx.needs_input_grad[-1] else None
        return None, None, *gradients, of_scores


class FactScores(torch.autograd.Function):
    """Each legal action's facts, which are scaled entries of the observation, times `weights`."""

    @staticmethod
    def forward(
        ctx: Any,
        legal: Listed,
        facts: Array,
        observations: Array,
        scale: Array,
        weights: Tensor,
    ) -> Tensor:
        ctx.shape = weights.shape
        ctx.inputs = (*legal, facts, observations, scale)
        scores = torch.empty(len(observations), len(facts))
        loops.fact_scores(*ctx.inputs, _array(weights), scores.numpy())
        return scores

    @staticmethod
    def backward(ctx: Any, of_scores: Tensor) -> Any:
        of_weights = torch.zeros(ctx.shape)
        loops.fact_gradient(*ctx.inputs, _array(of_scores), of_weights.numpy())
        return None, None, None, None, of_weights


def _product(listed: Listed, entries: Array, dense: Tensor) -> Tensor:
    """Of torch's ways to multiply a sparse matrix by a dense one, this is the quick one."""
    return embedding_bag(
        torch.from_numpy(listed.columns),
        dense.detach().contiguous(),
        torch.from_numpy(listed.starts),
        mode="sum",
        per_sample_weights=torch.from_numpy(entries),
        include_last_offset=True,
    )


def _array(tensor: Tensor) -> Array:
    return tensor.detach().contiguous().numpy()
