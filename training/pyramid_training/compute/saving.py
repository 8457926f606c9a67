"""A model's steps, weights and optimiser, as JSON data and arrays."""

from collections.abc import Mapping
from operator import attrgetter
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm

_STORED_AS = {"policy": "weights", "policy.optimizer": "adam"}  # the latter, whichever it is


def as_arrays(values: Mapping[str, Any]) -> dict[str, Any]:
    return {k: x.cpu().numpy() if isinstance(x, torch.Tensor) else x for k, x in values.items()}


def as_tensors(values: Mapping[str, Any]) -> dict[str, Any]:
    return {k: torch.tensor(x) if isinstance(x, np.ndarray) else x for k, x in values.items()}


def network_state(model: BaseAlgorithm) -> dict[str, Any]:
    """Of every module and optimiser that the model's own `save` would write."""
    state: dict[str, Any] = {"steps": model.num_timesteps}
    for name, part in _parts(model).items():
        if isinstance(part, torch.optim.Optimizer):
            state[name] = {str(i): as_arrays(x) for i, x in part.state_dict()["state"].items()}
        else:
            state[name] = as_arrays(part.state_dict())
    return state


def load_network_state(model: BaseAlgorithm, state: dict[str, Any]) -> None:
    model.num_timesteps = state["steps"]
    for name, part in _parts(model).items():
        if isinstance(part, torch.optim.Optimizer):
            _load_moments(part, state[name])
        else:
            part.load_state_dict(as_tensors(state[name]))


def _load_moments(optimizer: torch.optim.Optimizer, stored: dict[str, Any]) -> None:
    """Unless they are of another optimiser, which a callback put in this one's place."""
    moments = {int(index): as_tensors(each) for index, each in stored.items()}
    if all("step" in each for each in moments.values()) or "betas" not in optimizer.defaults:
        optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})


def _parts(model: BaseAlgorithm) -> dict[str, Any]:
    names, _ = model._get_torch_save_params()  # noqa: SLF001
    return {_STORED_AS.get(name, name): attrgetter(name)(model) for name in names}
