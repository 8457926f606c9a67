"""TD's update: cross-entropy with the targets, and Adam. Our own networks have a compiled form."""

import math
import time
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch

from pyramid_envs.engine.loops.batch import spin_until
from pyramid_envs.engine.loops.calls import at
from pyramid_envs.jit.decorators import entry, rule
from pyramid_envs.kit.machine import claim, clear, scratch
from pyramid_envs.kit.position import Array, Header
from pyramid_envs.kit.seats import is_in
from pyramid_envs.nn.evaluator import CompiledEvaluator, find_logits, new_evaluator
from pyramid_envs.nn.simd import empty_vectors
from pyramid_envs.nn.weights import CHUNK, STANDING, Weights
from pyramid_training.compute.adam import Adam, BorrowedAdam, is_plain_adam, take_step
from pyramid_training.compute.generators import seeded_torch
from pyramid_training.compute.hooks import is_watched
from pyramid_training.compute.threads import in_threads
from pyramid_training.td.gradients import Gradient, add_gradient, new_room
from pyramid_training.td.own_module import ModulePolicy
from pyramid_training.td.play import Samples
from pyramid_training.td.policies import PositionPolicy
from pyramid_training.td.torch_update import torch_update

_DIVERGED = "training has diverged: its loss is not a finite number. Try a lower learning_rate"


def update(
    policy: PositionPolicy, samples: Samples, minibatches: Array, threads: int, seed: int
) -> tuple[float, float]:
    """A minibatch is its first sample and its end. Gives the mean loss and squared error."""
    if _has_compiled_form(policy):
        return _compiled_update(policy, samples, minibatches, threads)
    with seeded_torch(seed):  # for dropout and its like
        return _finite(*torch_update(policy, samples, minibatches, threads))


def _finite(loss: float, error: float) -> tuple[float, float]:
    if not math.isfinite(loss):
        raise ValueError(_DIVERGED)
    return loss, error


def _has_compiled_form(policy: PositionPolicy) -> bool:
    """Not with a hook, another optimiser or a frozen layer, which only torch would heed."""
    return (
        policy.device.type == "cpu"
        and not isinstance(policy, ModulePolicy)
        and not is_watched(policy)
        and is_plain_adam(policy.optimizer, [*policy.weights.values()])
        and all(x.requires_grad for name, x in policy.weights.items() if name != "standing")
    )


class Shards(NamedTuple):
    """Each minibatch has two phases, its gradient and its step, and each phase has shards.

    Any thread may take any shard, and the result is the same.
    """

    minibatches: Array
    first: int  # the first vector that learns
    gradients: Array  # [shard, vector, entry]
    scores: Array  # [shard, (loss, squared error)], each summed over the minibatches' means
    taken: Array  # [phase, shard]
    done: Array  # [1]: shards of all phases


def _compiled_update(
    policy: PositionPolicy, samples: Samples, minibatches: Array, threads: int
) -> tuple[float, float]:
    network = policy.network(copy=False)
    parameters = [policy.weights[name] for name in network.shapes()]
    borrowed = BorrowedAdam(policy.optimizer, parameters, _arrays_of, network.weights, threads)
    adam = borrowed.adam
    shards = Shards(
        minibatches,
        STANDING + (not parameters[STANDING].requires_grad),
        empty_vectors(threads, len(network.weights.vectors)),
        np.zeros((threads, 2)),
        np.zeros((2 * len(minibatches), threads), np.int64),
        np.zeros(1, np.int64),
    )
    failures: list[BaseException] = []

    def work(thread: int) -> None:
        evaluator = new_evaluator(policy.game, network)
        assert isinstance(evaluator, CompiledEvaluator)
        room = new_room(evaluator), np.empty((CHUNK, policy.game.num_players))
        try:
            while not (failures or take_shards(thread, shards, samples, evaluator, room, adam)):
                time.sleep(0)
        except BaseException as failure:  # the others would wait for its shard for ever
            failures.append(failure)
            raise

    in_threads([partial(work, thread) for thread in range(threads)], threads)
    scores = _finite(*shards.scores.sum(axis=0) / len(minibatches))
    borrowed.give_back(len(minibatches))
    return scores


def _arrays_of(tensors: Sequence[torch.Tensor]) -> list[Array]:
    return [tensor.detach().numpy() for tensor in tensors]


@rule
def score(s: Header, targets: Array, weight: float, logits: Array, scores: Array) -> None:
    """Add a sample's part to the scores, and put its loss's gradient in place of its logits."""
    highest, total = -math.inf, 0.0
    for seat in range(s.num_players):
        if is_in(s, seat):
            highest = max(highest, logits[seat])
    for seat in range(s.num_players):
        if is_in(s, seat):
            total += math.exp(logits[seat] - highest)
    for seat in range(s.num_players):
        error = 0.0
        if is_in(s, seat):
            log_chance = logits[seat] - highest - math.log(total)
            error = math.exp(log_chance) - targets[seat]
            scores[0] -= weight * targets[seat] * log_chance
            scores[1] += weight * error * error / s.num_players
        logits[seat] = weight * error


@rule
def shard_of(first: int, end: int, shard: int, shards: int) -> tuple[int, int]:
    return first + (end - first) * shard // shards, first + (end - first) * (shard + 1) // shards


@rule
def find_gradient(
    shards: Shards,
    minibatch: int,
    shard: int,
    samples: Samples,
    evaluator: CompiledEvaluator,
    room: Any,
) -> None:
    (of_units, of_hidden), errors = room
    gradient = Gradient(
        Weights(shards.gradients[shard], evaluator.weights.matrices), of_units, of_hidden
    )
    first, end = shards.minibatches[minibatch, 0], shards.minibatches[minibatch, 1]
    start, stop = shard_of(first, end, shard, len(shards.gradients))
    scores = scratch(np.float64, 2)  # apart from the other threads' until the end
    scores[0] = scores[1] = 0
    clear(gradient.weights.vectors)
    for chunk in range(start, stop, CHUNK):
        positions = samples.positions[chunk : min(chunk + CHUNK, stop)]
        listed = find_logits(evaluator, positions, False, errors)
        for row in range(len(positions)):
            score(
                at(positions, row),
                samples.targets[chunk + row],
                1 / (end - first),
                errors[row],
                scores,
            )
        add_gradient(evaluator, gradient, positions, listed, errors[: len(positions)])
    shards.scores[shard, 0] += scores[0]
    shards.scores[shard, 1] += scores[1]


@entry
def take_shards(
    mine: int, shards: Shards, samples: Samples, evaluator: CompiledEvaluator, room: Any, adam: Adam
) -> bool:
    """Take each phase's shard `mine`, and any that is left. False if others kept it waiting."""
    count, weights = len(shards.gradients), evaluator.weights.vectors
    for phase in range(len(shards.taken)):
        if not spin_until(shards.done, phase * count):
            return False
        for turn in range(count):
            shard = (mine + turn) % count
            if claim(shards.taken[phase, shard:], 1) == 0:
                if phase % 2 == 0:
                    find_gradient(shards, phase // 2, shard, samples, evaluator, room)
                else:
                    first, end = shard_of(shards.first, len(weights), shard, count)
                    take_step(adam, phase // 2 + 1, shards.gradients, first, end, weights)
                claim(shards.done, 1)
    return True
