"""What a value network is told about a seat: a short list, out of many possible inputs.

Inputs come in blocks, each a table with a few axes. A position names the cells that apply.
"""

import math
from typing import Any, Protocol, TypeAlias

import numpy as np
from numba import types

from pyramid_envs.jit.decorators import CHECKING, rule
from pyramid_envs.kit.machine import compiled_as
from pyramid_envs.kit.position import Array

MAX_INPUTS = 144  # in one seat's list
_TOO_MANY = f"this goes past the limit of {MAX_INPUTS} inputs for one seat"

Block: TypeAlias = tuple[int, ...]  # its first input, and then the length of each axis

INPUTS = np.dtype(
    [
        ("standing", np.float64),
        ("count", np.int64),
        ("index", np.uint32, MAX_INPUTS),
        ("value", np.float32, MAX_INPUTS),
    ],
    align=True,
)


class Inputs(Protocol):
    """One record of an array of INPUTS."""

    standing: float  # the seat's logit by rule of thumb, which the network learns to correct
    count: int
    index: Array
    value: Array


class Blocks:
    """Numbers a game's inputs."""

    def __init__(self) -> None:
        self.size = 0

    def __call__(self, *shape: int) -> Block:
        first = self.size
        self.size += math.prod(shape)
        return first, *shape


@rule
def weigh(inputs: Inputs, block: Block, cell: tuple[int, ...], value: float) -> None:
    """Add to an input. Past either end of an axis, the cell at that end stands in."""
    if CHECKING and inputs.count >= MAX_INPUTS:
        raise IndexError(_TOO_MANY)
    # So small that it cannot point at the count, which is then not read again.
    place = np.uint8(inputs.count)
    inputs.index[place], inputs.value[place] = _index(block, cell), value
    inputs.count += value != 0


@rule
def tick(inputs: Inputs, block: Block, cell: tuple[int, ...]) -> None:
    weigh(inputs, block, cell, 1.0)


def _number_of_cell(typing: Any, block: Any, cell: Any) -> Any:
    """Written out, since Numba cannot loop over a tuple that mixes integers and booleans."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first, *shape = (builder.extract_value(arguments[0], i) for i in range(len(block)))
        index = zero = first.type(0)
        for axis, (length, kind) in enumerate(zip(shape, cell, strict=True)):
            given = builder.extract_value(arguments[1], axis)
            step = context.cast(builder, given, kind, types.int64)
            last = builder.sub(length, length.type(1))
            step = builder.select(builder.icmp_signed(">", step, last), last, step)
            step = builder.select(builder.icmp_signed("<", step, zero), zero, step)
            index = builder.add(builder.mul(index, length), step)
        return builder.add(first, index)

    return types.int64(block, cell), generate


@compiled_as(_number_of_cell)
def _index(block: Block, cell: tuple[int, ...]) -> int:
    return block[0] + int(np.ravel_multi_index([*map(int, cell)], block[1:], mode="clip"))
