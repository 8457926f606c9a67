"""A PPO network on the CPU, without its wasted work.

Most entries of an observation are the usual ones, most ReLUs are 0, and most actions are illegal.
These layers skip all three, and give the results and gradients of dense ones.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyramid_envs.kit.position import Array
from pyramid_envs.nn.simd import empty_vectors, new_vectors
from pyramid_envs.nn.weights import matrices_of, packed
from pyramid_envs.parallel.large_arrays import reused_empty
from pyramid_training.sb3.sparse import layer_loops as loops
from pyramid_training.sb3.sparse.layer_loops import SLAB, Layer, Listed, Sparse

_SAMPLE = 15  # the rows that show what is usual
_NO_RELU = np.empty((0, 0), np.int64)
_NO_GATES = np.empty((0, 0, 0), np.float32)


class Observations(NamedTuple):
    """int8 observations, as a usual one and their differences from it."""

    usual: Sparse
    differences: Sparse

    @classmethod
    def of(cls, observations: Array, scale: Array) -> "Observations":
        """`scale` is from `input_scale`."""
        (rows, size), sample = observations.shape, np.sort(observations[:_SAMPLE], axis=0)
        both = reused_empty((1 + rows, scale.size), np.int8)
        both[0, :size], both[:, size:] = sample[len(sample) // 2], 0
        np.subtract(observations, both[0, :size], out=both[1:, :size])
        entries, pattern = both.reshape(-1, *scale.shape), _pattern_of(both)
        return cls(Sparse(entries[:1], pattern[:1], scale), Sparse(entries[1:], pattern[1:], scale))


def input_scale(high: Array) -> Array:
    """One over each entry's upper bound, as [group, column]."""
    return packed([1 / high.astype(np.float32)]).vectors


def layers_of(matrices: Sequence[Array]) -> list[Layer]:
    """From `matrices_of` weights and biases in turn. Only the last weight is [out, in]."""
    pairs = zip(matrices[::2], matrices[1::2], strict=True)
    return [Layer(weight, bias[:, 0]) for weight, bias in pairs]


class MlpPass:
    """Observations on their way through layers, to the `wanted` outputs of each."""

    def __init__(
        self, layers: list[Layer], is_relu: bool, inputs: Observations, wanted: Listed
    ) -> None:
        self._layers, self._is_relu, self._inputs, self._wanted = layers, is_relu, inputs, wanted
        first, *later, last = layers
        usual_sums = _product(inputs.usual, first)[0]
        self._units = [inputs.differences]
        for layer in (first._replace(bias=usual_sums), *later):
            self._units.append(self._activated(self._units[-1], layer))
        self.outputs = np.empty(wanted[0][-1], np.float32)
        loops.find_outputs(self._units[-1].entries, last, wanted, self.outputs)

    def find_gradient(self, of_outputs: Array, of_layers: list[Layer]) -> None:
        """`of_layers` come in as zeros."""
        (*hidden, last), top = self._layers, self._units[-1].entries
        of_sums = empty_vectors(*top.shape[:2])
        loops.back_through_outputs(
            top, last, self._wanted, of_outputs, of_layers[-1], of_sums, self._is_relu
        )
        for depth in reversed(range(len(hidden))):
            below, units = self._units[depth : depth + 2]
            if self._is_relu:
                slopes, gates = Sparse(of_sums, units.pattern), below.entries
            else:
                slopes, gates = _as_sparse(of_sums * (1 - units.entries**2)), _NO_GATES
            _add_gradient(below, slopes.entries, of_layers[depth])
            if depth:
                of_sums = _product(slopes, _transposed(hidden[depth]), gates=gates)
        of_weight, of_bias = of_layers[0]  # every row took the usual sums as its bias
        _add_gradient(self._inputs.usual, of_bias[None], Layer(of_weight, np.zeros_like(of_bias)))

    def _activated(self, below: Sparse, layer: Layer) -> Sparse:
        if self._is_relu:
            active = np.empty((len(below.entries), len(layer.bias)), np.int64)
            return Sparse(_product(below, layer, active), active)
        sums = _product(below, layer)
        return _as_sparse(np.tanh(sums, out=sums))


def _as_sparse(entries: Array) -> Sparse:
    return Sparse(entries, _pattern_of(entries.reshape(len(entries), -1) != 0))


def _pattern_of(matrix: Array) -> Array:
    return np.packbits(matrix, axis=1, bitorder="little").view("<i8")


def _product(
    left: Sparse, layer: Layer, active: Array = _NO_RELU, gates: Array = _NO_GATES
) -> Array:
    out = empty_vectors(len(left.entries), len(layer.bias))
    loops.multiply(left, layer, out, active, gates)
    return out


def _add_gradient(left: Sparse, of_sums: Array, of_layer: Layer) -> None:
    room = empty_vectors(SLAB), np.empty((left.pattern.shape[1], SLAB), np.int64)
    loops.add_gradient(left, of_sums, of_layer, room)


def _transposed(layer: Layer) -> Layer:
    """With no bias."""
    (weight,) = matrices_of(packed([np.concatenate(layer.weight.swapaxes(1, 2))]))
    return Layer(weight, new_vectors(len(weight)))
