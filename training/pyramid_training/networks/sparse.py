"""A network's hidden layers on the CPU, without their wasted work.

Most entries of an observation are 0, and so are most ReLUs. These layers skip them, and give the
results and gradients of dense ones. They are quickest with their weights stored by column.
"""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pyramid_envs.bots.networks.policy import Layers
from pyramid_envs.bots.networks.simd import SIMD_WIDTH, empty_vectors, vectors_for
from pyramid_envs.kit.position import Array
from pyramid_training.networks import sparse_loops as loops

_SAMPLE = 16  # the rows that show what is usual
_NO_RELU = np.empty((0, 0), np.int64)


class Sparse:
    """A matrix that knows where it is not 0. Its rows may be padded beyond `pattern`'s width."""

    def __init__(self, entries: Array, pattern: Array | None = None) -> None:
        if pattern is None:
            bits = np.zeros((len(entries), 8 * vectors_for(entries.shape[1])), np.uint8)
            packed = np.packbits(entries, axis=1, bitorder="little")
            bits[:, : packed.shape[1]] = packed
            pattern = bits.view("<i8").T.copy()
        self.entries, self.pattern = entries, pattern

    @cached_property
    def T(self) -> "Sparse":
        rows, columns = self.entries.shape
        pattern = np.zeros((vectors_for(rows), columns), np.int64)
        loops.find_transposed_pattern(self.entries, pattern)
        return Sparse(self.entries.T, pattern)

    def times(self, dense: Array, bias: Array, active: Array = _NO_RELU) -> Array:
        """`self @ dense + bias`, padded to whole vectors. `active` is as in `loops.multiply`."""
        right, (first,) = _in_vectors(_padded(dense)), _in_vectors(_padded(bias[None]))
        out, tile = _empty(len(self.entries), dense.shape[1]), _empty(SIMD_WIDTH, SIMD_WIDTH)
        loops.multiply(self.entries, self.pattern, right, first, tile, _in_vectors(out), active)
        return out

    def weight_gradient(self, of_sums: Array, of_bias: Array) -> Array:
        """For `times`, from that of its product, and the total of those rows."""
        return self.T.times(of_sums, np.zeros_like(of_bias))[:, : len(of_bias)]


class Observations(Sparse):
    """int8 observations times `scale`, stored as their differences from a usual one.

    That leaves fewer entries. The scale and the usual one are applied to the weights instead.
    """

    def __init__(self, observations: Array, scale: Array) -> None:
        sample = np.sort(observations[:_SAMPLE], axis=0)
        low, high = sample[len(sample) // 5], sample[-1 - len(sample) // 5]
        usual = low * (low == high)
        super().__init__(observations - usual)
        self._usual, self._scale = usual.astype(np.float32), scale[:, None]

    def times(self, dense: Array, bias: Array, active: Array = _NO_RELU) -> Array:
        scaled = dense * self._scale
        usual_sums = np.einsum("i,ij->j", self._usual, scaled)  # unlike `@`, never in threads
        return super().times(scaled, bias + usual_sums, active)

    def weight_gradient(self, of_sums: Array, of_bias: Array) -> Array:
        of_weight, rows = super().weight_gradient(of_sums, of_bias), self._usual.nonzero()
        of_weight[rows] += np.outer(self._usual[rows], of_bias)
        of_weight *= self._scale
        return of_weight


def relu_layers(inputs: Sparse, layers: Layers) -> list[Sparse]:
    """The inputs, and then each layer's units, padded. Here a weight is [in, out]."""
    units = [inputs]
    for weight, bias in layers:
        active = np.empty((vectors_for(len(bias)), len(inputs.entries)), np.int64)
        units.append(Sparse(units[-1].times(weight, bias, active), active))
    return units


class ReluLayers(torch.autograd.Function):
    """`apply(inputs, weight, bias, weight, bias...)`: linear layers, each with a ReLU."""

    @staticmethod
    def forward(ctx: Any, inputs: Sparse, *parameters: Tensor) -> Tensor:
        arrays = [parameter.detach().numpy().T for parameter in parameters]
        ctx.layers = list(zip(arrays[::2], arrays[1::2], strict=True))
        ctx.units = relu_layers(inputs, ctx.layers)
        return torch.from_numpy(ctx.units[-1].entries[:, : len(arrays[-1])])

    @staticmethod
    def backward(ctx: Any, of_output: Tensor) -> tuple[Tensor | None, ...]:
        of_sums, gradients = _padded_copy(of_output.numpy()), list[Array]()
        for depth, (weight, bias) in reversed(list(enumerate(ctx.layers))):
            inputs, units = ctx.units[depth : depth + 2]
            of_bias = np.zeros_like(bias)
            loops.relu_gradient(units.entries, of_sums, of_bias)
            gradients[:0] = inputs.weight_gradient(of_sums, of_bias)[: len(weight)].T, of_bias
            if depth:
                no_bias = np.zeros(len(weight), np.float32)
                of_sums = Sparse(of_sums, units.pattern).times(weight.T, no_bias)
        return None, *map(torch.from_numpy, gradients)


class FirstLayer(torch.autograd.Function):
    """`apply(inputs, weight, bias)`: a linear layer alone."""

    @staticmethod
    def forward(ctx: Any, inputs: Sparse, weight: Tensor, bias: Tensor) -> Tensor:
        ctx.inputs = inputs
        sums = inputs.times(weight.detach().numpy().T, bias.detach().numpy())
        return torch.from_numpy(sums[:, : len(bias)])

    @staticmethod
    def backward(ctx: Any, of_sums: Tensor) -> tuple[None, Tensor, Tensor]:
        of_bias = of_sums.sum(0)
        of_weight = ctx.inputs.weight_gradient(of_sums.numpy(), of_bias.numpy())
        return None, torch.from_numpy(of_weight.T), of_bias


def _empty(rows: int, columns: int) -> Array:
    """Padded to whole vectors."""
    return empty_vectors(rows, vectors_for(columns)).reshape(rows, -1)


def _padded(matrix: Array) -> Array:
    is_ready = matrix.flags.c_contiguous and not matrix.shape[1] % SIMD_WIDTH
    return matrix if is_ready else _padded_copy(matrix)


def _padded_copy(matrix: Array) -> Array:
    padded = _empty(*matrix.shape)
    padded[:, : matrix.shape[1]], padded[:, matrix.shape[1] :] = matrix, 0
    return padded


def _in_vectors(padded: Array) -> Array:
    return padded.reshape(len(padded), -1, SIMD_WIDTH)
