"""TD's update by torch's own autograd and optimiser, for any network on any device."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pyramid_envs.engine.internals import are_in, bytes_of
from pyramid_envs.engine.positions import Positions, from_bytes
from pyramid_envs.kit.position import Array
from pyramid_envs.nn.dense import viewers
from pyramid_envs.nn.evaluator import standings_of, views_of
from pyramid_training.td.own_module import ModulePolicy
from pyramid_training.td.play import Samples
from pyramid_training.td.policies import PositionPolicy

LogitsOf = Callable[[slice], Tensor]  # some of a round's samples
_IMPOSSIBLE = -1e9  # the logit of a seat that is out


def torch_update(policy: PositionPolicy, samples: Samples, minibatches: Array) -> list[float]:
    """Gives the mean loss and squared error."""
    order = _from_the_viewer if isinstance(policy, ModulePolicy) else _by_seat
    logits_of, by_sample = order(
        policy, from_bytes(policy.game, samples.positions), samples.targets
    )
    all_targets = torch.as_tensor(by_sample, dtype=torch.float32).to(policy.device)
    parameters = [x for group in policy.optimizer.param_groups for x in group["params"]]
    losses, answers, targets = list[Tensor](), list[Tensor](), list[Tensor]()
    policy.set_training_mode(True)
    for first, end in minibatches.tolist():
        for parameter in parameters:  # `zero_grad` takes several times as long
            parameter.grad = None
        logits = logits_of(slice(first, end))
        targets.append(all_targets[first:end])
        loss = functional.cross_entropy(logits, targets[-1])
        torch.autograd.backward(loss)
        policy.optimizer.step()
        losses.append(loss.detach())
        answers.append(logits.detach())
    policy.set_training_mode(False)
    error = functional.mse_loss(torch.cat(answers).softmax(1), torch.cat(targets))
    return [torch.stack(losses).mean().item(), error.item()]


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
