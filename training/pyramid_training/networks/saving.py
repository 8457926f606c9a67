"""A model's weights, optimiser, step count and generator, as a checkpoint holds them."""

from typing import Any

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from torch import Tensor

from pyramid_envs.kit.position import Array


def as_arrays(tensors: dict[str, Tensor]) -> dict[str, Array]:
    return {name: tensor.cpu().numpy() for name, tensor in tensors.items()}


def network_state(model: BaseAlgorithm, rng: np.random.Generator) -> dict[str, Any]:
    adam = model.policy.optimizer.state_dict()["state"]
    return {
        "steps": model.num_timesteps,
        "weights": as_arrays(model.policy.state_dict()),
        "adam": {str(index): as_arrays(moments) for index, moments in adam.items()},
        "rng": rng.bit_generator.state,
    }


def load_network_state(
    model: BaseAlgorithm, rng: np.random.Generator, state: dict[str, Any]
) -> None:
    model.num_timesteps = state["steps"]
    model.policy.load_state_dict({k: torch.tensor(v) for k, v in state["weights"].items()})
    parameters, adam = list(model.policy.parameters()), model.policy.optimizer.state
    for index, saved in state["adam"].items():
        moments = {name: torch.tensor(array, device=model.device) for name, array in saved.items()}
        adam[parameters[int(index)]] = moments
    lay_out_moments(model.policy.optimizer)
    rng.bit_generator.state = state["rng"]


def lay_out_moments(optimizer: torch.optim.Optimizer) -> None:
    """Fused Adam needs a moment to be laid out in memory like its parameter."""
    for parameter, state in optimizer.state.items():
        for name in state.keys() - {"step"}:
            state[name] = torch.empty_like(parameter).copy_(state[name])
