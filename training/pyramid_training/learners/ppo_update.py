"""How a loss moves PPO's weights: through the sparse layers where it can, or else torch's."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
import torch

from pyramid_envs.bots.networks.simd import empty_vectors
from pyramid_envs.bots.networks.weights import packed, unpack
from pyramid_envs.kit.position import Array
from pyramid_training.learners.adam import BorrowedAdam, is_plain_adam, take_whole_step
from pyramid_training.learners.threads import in_threads
from pyramid_training.networks.actor_critic import ActorCritic
from pyramid_training.networks.legal import Assessment

_LEAST_SHARE = 256  # rows; for fewer, a thread would cost more than it saves


class Samples(NamedTuple):
    """Steps of a rollout, under the rollout buffer's own names."""

    observations: Array
    actions: Array
    action_masks: Array
    log_probs: Array
    values: Array
    advantages: Array
    returns: Array


class TorchUpdate:
    def __init__(self, policy: ActorCritic, max_grad_norm: float) -> None:
        self._policy, self._max_grad_norm = policy, max_grad_norm

    def assess(self, samples: Samples) -> Array:
        """Values, the log-probabilities of the actions, and entropies, as [which, row]."""
        seen, actions, masks = (torch.as_tensor(x, device=self._policy.device) for x in samples[:3])
        assessed = self._policy.evaluate_actions(seen, actions.long().flatten(), masks)
        self._assessed = torch.stack([each.flatten() for each in assessed if each is not None])
        return self._assessed.detach().cpu().numpy()

    def descend(self, of_assessed: Array) -> None:
        """One step of the optimiser, given a loss's gradient by what `assess` last gave."""
        optimizer = self._policy.optimizer
        optimizer.zero_grad()
        torch.autograd.backward(self._assessed, self._assessed.new_tensor(of_assessed))
        parameters = optimizer.param_groups[0]["params"]
        _check(torch.nn.utils.clip_grad_norm_(parameters, self._max_grad_norm).item())
        optimizer.step()


class SparseUpdate:
    """The same on a packed copy of the weights. Threads share out each minibatch."""

    def __init__(self, policy: ActorCritic, max_grad_norm: float, threads: int) -> None:
        self._policy, self._max_grad_norm, self._threads = policy, max_grad_norm, threads
        self._parameters, arrays_of = policy.layers_parameters(), policy.arrays_of
        self._weights = weights = packed(arrays_of(self._parameters))
        self._borrowed = BorrowedAdam(
            policy.optimizer, self._parameters, arrays_of, weights, threads
        )
        self._gradients = empty_vectors(threads, len(weights.vectors))
        self._model, *self._of_models = (
            policy.sparse_model(weights._replace(vectors=vectors))
            for vectors in (weights.vectors, *self._gradients)
        )
        self._steps = 0

    def assess(self, samples: Samples) -> Array:
        seen, masks = samples.observations, samples.action_masks.astype(np.int8, copy=False)
        actions = samples.actions.astype(np.int64).flatten()
        count = max(1, min(self._threads, len(seen) // _LEAST_SHARE))
        shares = [slice(*each) for each in pairwise(len(seen) * np.arange(count + 1) // count)]

        def assess_share(rows: slice) -> tuple[slice, Assessment, tuple[Array, ...]]:
            assessment = Assessment(self._model, seen[rows])
            return rows, assessment, assessment.assess(masks[rows], actions[rows])

        self._shares = in_threads([partial(assess_share, rows) for rows in shares], count)
        return np.hstack([assessed for _, _, assessed in self._shares])

    def descend(self, of_assessed: Array) -> None:
        count = len(self._shares)

        def find_gradient(share: int) -> None:
            rows, assessment, _ = self._shares[share]
            self._gradients[share] = 0
            assessment.find_gradient(of_assessed[:, rows], self._of_models[share])

        in_threads([partial(find_gradient, share) for share in range(count)], count)
        gradient, *others = self._gradients[:count]
        for other in others:
            gradient += other
        norm = math.sqrt(np.einsum("ij,ij->", gradient, gradient))  # unlike BLAS, never in threads
        _check(norm)
        gradient *= min(1, self._max_grad_norm / (norm + 1e-6))  # as torch clips
        self._steps += 1
        take_whole_step(self._borrowed.adam, self._steps, gradient[None], self._weights.vectors)

    def finish(self) -> None:
        """Leave the parameters as torch would, with the last gradients for a callback to see."""
        if self._steps:
            self._borrowed.give_back(self._steps)
            gradients = [torch.empty_like(parameter) for parameter in self._parameters]
            last = self._weights._replace(vectors=self._gradients[0])
            unpack(last, self._policy.arrays_of(gradients))
            for parameter, gradient in zip(self._parameters, gradients, strict=True):
                parameter.grad = gradient


Update: TypeAlias = TorchUpdate | SparseUpdate


@contextmanager
def updating(policy: ActorCritic, max_grad_norm: float) -> Iterator[Update]:
    parameters = policy.layers_parameters()
    all_learn = all(parameter.requires_grad for parameter in parameters)
    with np.errstate(all="ignore"):  # `_check` reports what comes of an overflow
        if policy.is_sparse and all_learn and is_plain_adam(policy.optimizer, parameters):
            update = SparseUpdate(policy, max_grad_norm, torch.get_num_threads())
            yield update
            update.finish()
        else:
            yield TorchUpdate(policy, max_grad_norm)


def _check(norm: float) -> None:
    if not math.isfinite(norm):
        raise ValueError("training has diverged: try a lower learning_rate or shaping")
