"""Steps of Adam through the sparse layers."""

import math
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import torch

from pyramid_envs.kit.position import Array
from pyramid_envs.nn.simd import empty_vectors
from pyramid_envs.nn.weights import unpack
from pyramid_training.compute.adam import BorrowedAdam, is_plain_adam, take_whole_step
from pyramid_training.compute.threads import in_threads
from pyramid_training.sb3.sparse.actor_critic import ForwardPass
from pyramid_training.sb3.sparse.packing import PackedPolicy, has_sparse_form

_LEAST_SHARE = 256  # rows; for fewer, a thread would cost more than it saves


def has_sparse_update(policy: Any) -> bool:
    parameters = [*policy.parameters()]
    return (
        has_sparse_form(policy)
        and len(parameters) == 2 * sum(isinstance(x, torch.nn.Linear) for x in policy.modules())
        and all(parameter.requires_grad for parameter in parameters)
        and is_plain_adam(policy.optimizer, parameters)
    )


class SparseUpdate:
    """Alternate `evaluate` and `descend`, and then `finish`. Threads share out each minibatch."""

    def __init__(self, policy: Any, max_grad_norm: float, threads: int) -> None:
        self._packed = packed = PackedPolicy(policy)
        self._max_grad_norm, self._threads, self._steps = max_grad_norm, threads, 0
        self._borrowed = BorrowedAdam(
            policy.optimizer, packed.parameters, packed.arrays_of, packed.weights, threads
        )
        self._gradients = empty_vectors(threads, len(packed.weights.vectors))
        self._of_models = [
            packed.model_of(packed.weights._replace(vectors=vectors)) for vectors in self._gradients
        ]

    def evaluate(self, observations: Array, actions: Array, masks: Array) -> Array:
        """Values, the log-probabilities of the actions, and entropies, as [which, row]."""
        size = len(actions)
        count = max(1, min(self._threads, size // _LEAST_SHARE))

        def evaluate_share(rows: slice) -> tuple[slice, ForwardPass, tuple[Array, ...]]:
            forward = ForwardPass(self._packed.model, observations[rows])
            return rows, forward, forward.evaluate(masks[rows], actions[rows])

        shares = [slice(*each) for each in pairwise(size * np.arange(count + 1) // count)]
        self._shares = in_threads([partial(evaluate_share, rows) for rows in shares], count)
        return np.hstack([evaluated for _, _, evaluated in self._shares])

    def descend(self, of_evaluated: Array) -> None:
        """One step of the optimiser, given a loss's gradient by what `evaluate` last gave."""
        count = len(self._shares)

        def find_gradient(share: int) -> None:
            rows, forward, _ = self._shares[share]
            self._gradients[share] = 0
            forward.find_gradient(of_evaluated[:, rows], self._of_models[share])

        in_threads([partial(find_gradient, share) for share in range(count)], count)
        gradient, *others = self._gradients[:count]
        for other in others:
            gradient += other
        norm = math.sqrt(np.einsum("ij,ij->", gradient, gradient))  # unlike BLAS, never in threads
        check_gradient(norm)
        gradient *= min(1, self._max_grad_norm / (norm + 1e-6))  # as torch clips
        self._steps += 1
        weights = self._packed.weights.vectors
        take_whole_step(self._borrowed.adam, self._steps, gradient[None], weights)

    def finish(self) -> None:
        """Leave the parameters as torch would, with the last gradients for a callback to see."""
        if self._steps:
            self._borrowed.give_back(self._steps)
            parameters = self._packed.parameters
            gradients = [torch.empty_like(parameter) for parameter in parameters]
            last = self._packed.weights._replace(vectors=self._gradients[0])
            unpack(last, self._packed.arrays_of(gradients))
            for parameter, gradient in zip(parameters, gradients, strict=True):
                parameter.grad = gradient


def check_gradient(norm: float) -> None:
    if not math.isfinite(norm):
        raise ValueError("training has diverged: try a lower learning_rate or shaping")
