"""A compiled step of Adam, on the state of a torch optimiser, which SB3 can then save as usual.

No optimiser is chosen here. TD makes its own in td/algorithm.py, and PPO's policy makes PPO's.
With any other than plain Adam, they use torch's update instead of this one.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from pyramid_envs.jit.decorators import entry, rule
from pyramid_envs.kit.machine import scratch
from pyramid_envs.kit.position import Array
from pyramid_envs.nn.simd import SIMD_WIDTH, add_multiple, assign
from pyramid_envs.nn.weights import Weights, packed, unpack
from pyramid_training.compute.hooks import is_step_watched
from pyramid_training.compute.threads import in_threads


class Adam(NamedTuple):
    """Over vectors that are laid out like the weights."""

    means: Array
    squares: Array
    steps: int  # taken so far
    rate: float
    betas: tuple[float, float]
    epsilon: float


def is_plain_adam(optimizer: torch.optim.Optimizer, parameters: Sequence[Tensor]) -> bool:
    """Over just these parameters. Only torch would heed a hook, or any other setting."""
    group, *others = optimizer.param_groups
    return (
        type(optimizer) is torch.optim.Adam
        and not (others or group["weight_decay"] or group["amsgrad"] or group["maximize"])
        and not is_step_watched(optimizer)
        and {*map(id, group["params"])} == {*map(id, parameters)}
    )


class BorrowedAdam:
    """`weights` are the `parameters`, packed from the views that `arrays_of` gives."""

    def __init__(
        self,
        optimizer: torch.optim.Optimizer,
        parameters: Sequence[Tensor],
        arrays_of: Callable[[Sequence[Tensor]], list[Array]],
        weights: Weights,
        threads: int,
    ) -> None:
        self._states = [_state_of(optimizer, parameter) for parameter in parameters]
        moments = ([state[name] for state in self._states] for name in ("exp_avg", "exp_avg_sq"))
        self._arrays, self._threads = [*map(arrays_of, (parameters, *moments))], threads
        means, squares = in_threads([partial(packed, each) for each in self._arrays[1:]], threads)
        self._copies, group = (weights, means, squares), optimizer.param_groups[0]
        betas = float(group["betas"][0]), float(group["betas"][1])
        steps, rate, epsilon = int(self._states[-1]["step"]), group["lr"], group["eps"]
        self.adam = Adam(means.vectors, squares.vectors, steps, float(rate), betas, float(epsilon))

    def give_back(self, steps: int) -> None:
        """Store the weights and the moments in torch's tensors, after that many more steps."""
        pairs = zip(self._copies, self._arrays, strict=True)
        in_threads([partial(unpack, *pair) for pair in pairs], self._threads)
        for state in self._states:
            state["step"] += steps


def _state_of(optimizer: torch.optim.Optimizer, parameter: Tensor) -> dict[str, Any]:
    state = optimizer.state[parameter]
    if not state:
        state["step"] = torch.zeros(())
        state["exp_avg"], state["exp_avg_sq"] = (torch.zeros_like(parameter) for _ in range(2))
    if not state["exp_avg"].shape == state["exp_avg_sq"].shape == parameter.shape:
        raise ValueError("the optimizer's state is that of another network")
    return state


@rule
def take_step(
    adam: Adam, step: int, gradients: Array, first: int, end: int, weights: Array
) -> None:
    """For those vectors, down the sum of the gradients. `step` counts from 1."""
    steps = adam.steps + step
    keep_mean, keep_square = np.float32(adam.betas[0]), np.float32(adam.betas[1])
    new_mean, new_square = np.float32(1 - adam.betas[0]), np.float32(1 - adam.betas[1])
    unbias = math.sqrt(1 - adam.betas[1] ** steps)
    rate = np.float32(adam.rate * unbias / (1 - adam.betas[0] ** steps))
    epsilon, gradient = np.float32(adam.epsilon * unbias), scratch(np.float32, SIMD_WIDTH)
    for vector in range(first, end):
        assign(gradient, gradients[0, vector])
        for part in range(1, len(gradients)):
            add_multiple(gradient, 1, gradients[part, vector])
        means, squares, values = adam.means[vector], adam.squares[vector], weights[vector]
        for i in range(SIMD_WIDTH):
            means[i] = keep_mean * means[i] + new_mean * gradient[i]
            squares[i] = keep_square * squares[i] + new_square * gradient[i] * gradient[i]
            values[i] -= rate * means[i] / (np.sqrt(squares[i]) + epsilon)


@entry
def take_whole_step(adam: Adam, step: int, gradients: Array, weights: Array) -> None:
    take_step(adam, step, gradients, 0, len(weights), weights)
