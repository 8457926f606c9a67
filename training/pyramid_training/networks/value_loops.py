"""The seat layer of a value network and its gradient, over lists of inputs."""

import numpy as np

from pyramid_envs.bots.networks.simd import SIMD_WIDTH, add_multiple, assign
from pyramid_envs.kit.machine import scratch
from pyramid_envs.kit.position import Array
from pyramid_envs.support.compiling import entry


@entry
def add_rows(inputs: Array, weight: Array, bias: Array, sums: Array) -> None:
    held = scratch(np.float32, SIMD_WIDTH)
    for row, listed in enumerate(inputs):
        for first in range(0, len(bias), SIMD_WIDTH):
            assign(held, bias[first:])
            for i in range(listed.count):
                add_multiple(held, listed.value[i], weight[listed.index[i]][first:])
            assign(sums[row][first:], held)


@entry
def add_gradient(inputs: Array, of_sums: Array, of_weight: Array) -> None:
    held = scratch(np.float32, SIMD_WIDTH)
    for row, listed in enumerate(inputs):
        for first in range(0, of_weight.shape[1], SIMD_WIDTH):
            assign(held, of_sums[row][first:])
            for i in range(listed.count):
                add_multiple(of_weight[listed.index[i]][first:], listed.value[i], held)
