"""TD's update by torch's own autograd and optimiser, for any network on any device."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pyramid_envs.engine.internals import are_in, bytes_of
from pyramid_envs.engine.positions import Positions, from_bytes
from pyramid_envs.kit.position import Array
from pyramid_envs.nn.dense import viewers
from pyramid_envs.nn.evaluator import standings_of, views_of
from pyramid_training.compute.hooks import is_step_watched
from pyramid_training.compute.threads import in_threads, torchs_threads_shared
from pyramid_training.td.own_module import ModulePolicy, traces_of
from pyramid_training.td.play import Samples
from pyramid_training.td.policies import PositionPolicy

LogitsOf = Callable[[slice], Tensor]  # some of a round's samples
_IMPOSSIBLE = -1e9  # the logit of a seat that is out


class _Shard(NamedTuple):
    """One thread's part of a minibatch."""

    loss: Tensor
    logits: Tensor
    targets: Tensor
    of_rows: int  # in the whole minibatch


def torch_update(
    policy: PositionPolicy, samples: Samples, minibatches: Array, threads: int
) -> list[float]:
    """Gives the mean loss and squared error."""
    order = _from_the_viewer if isinstance(policy, ModulePolicy) else _by_seat
    logits_of, ordered = order(policy, from_bytes(policy.game, samples.positions), samples.targets)
    targets = torch.as_tensor(ordered, dtype=torch.float32).to(policy.device)
    parameters = [x for group in policy.optimizer.param_groups for x in group["params"]]
    shards: list[_Shard] = []

    def add_gradient(some: slice, of_rows: int) -> _Shard:
        logits, wanted = logits_of(some), targets[some]
        loss = functional.cross_entropy(logits, wanted, reduction="sum") / of_rows
        torch.autograd.backward(loss)
        return _Shard(loss.detach(), logits.detach(), wanted, of_rows)

    def learn(first: int, end: int, callers: int) -> None:
        """The sum of two callers' gradients is the same in either order."""
        for parameter in parameters:  # `zero_grad` takes several times as long
            parameter.grad = None
        ends = pairwise(first + (end - first) * i // callers for i in range(callers + 1))
        jobs = [partial(add_gradient, slice(a, b), end - first) for a, b in ends if a < b]
        shards.extend(in_threads(jobs, callers))
        policy.optimizer.step()

    policy.set_training_mode(True)
    callers = _callers(policy, threads, int(np.diff(minibatches).max()))
    before, (trial, *others) = callers > 1 and traces_of(policy), minibatches.tolist()
    learn(trial[0], trial[1], callers=1)
    if callers > 1 and traces_of(policy) != before:  # as by dropout or batch norm
        callers = 1
    with torchs_threads_shared(callers):
        for first, end in others:
            learn(first, end, callers)
    policy.set_training_mode(False)
    losses, logits, wanted, of_rows = zip(*shards, strict=True)
    errors = (torch.cat(logits).softmax(1) - torch.cat(wanted)).square().mean(1).cpu().numpy()
    error = (errors / np.repeat(of_rows, [*map(len, logits)])).sum()
    return [torch.stack(losses).sum().item() / len(minibatches), float(error) / len(minibatches)]


def _callers(policy: PositionPolicy, threads: int, rows: int) -> int:
    if isinstance(policy, ModulePolicy) and not is_step_watched(policy.optimizer):
        return policy.callers(threads, rows)
    return 1


def _by_seat(
    policy: PositionPolicy, positions: Positions, targets: Array
) -> tuple[LogitsOf, Array]:
    return lambda some: policy.logits(positions[some]), targets


def _from_the_viewer(
    policy: PositionPolicy, positions: Positions, targets: Array
) -> tuple[LogitsOf, Array]:
    """As `_by_seat`, with the seats in the module's order. So no minibatch has to be reordered."""
    device, seats = policy.device, viewers(positions)[1].argsort(axis=1)

    def reordered(by_seat: Array) -> Tensor:
        return torch.from_numpy(np.take_along_axis(by_seat, seats, 1)).to(device)

    playing = are_in(positions)
    mask = None if playing.all() else reordered(playing)
    standings = None
    if policy.settings.standing:
        standings = reordered(standings_of(positions).astype(np.float32))

    def logits_of(some: slice) -> Tensor:
        seen = views_of(from_bytes(policy.game, bytes_of(positions)[some]))
        logits = policy(torch.from_numpy(seen).to(device).float())
        if standings is not None:
            logits = logits + policy.weights["standing"] * standings[some]
        return logits if mask is None else logits.where(mask[some], _IMPOSSIBLE)

    return logits_of, np.take_along_axis(targets, seats, 1)
