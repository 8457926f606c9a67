"""A model's weights, optimiser, step count and generator, as a checkpoint holds them."""

from typing import Any

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from torch import Tensor

from pyramid_envs.kit.position import Array


def network_state(model: BaseAlgorithm, rng: np.random.Generator) -> dict[str, Any]:
    def arrays(tensors: dict[str, Tensor]) -> dict[str, Array]:
        return {name: tensor.cpu().numpy() for name, tensor in tensors.items()}

    adam = model.policy.optimizer.state_dict()["state"]
    return {
        "steps": model.num_timesteps,
        "weights": arrays(model.policy.state_dict()),
        "adam": {str(index): arrays(moments) for index, moments in adam.items()},
        "rng": rng.bit_generator.state,
    }


def load_network_state(
    model: BaseAlgorithm, rng: np.random.Generator, state: dict[str, Any]
) -> None:
    model.num_timesteps = state["steps"]
    model.policy.load_state_dict({k: torch.tensor(v) for k, v in state["weights"].items()})
    parameters, adam = list(model.policy.parameters()), model.policy.optimizer.state
    for index, saved in state["adam"].items():
        parameter = parameters[int(index)]
        for name, array in saved.items():
            tensor = torch.tensor(array, device=model.device)
            # Fused Adam needs a moment to be laid out in memory like its parameter.
            like = tensor if name == "step" else parameter
            adam[parameter][name] = torch.empty_like(like).copy_(tensor)
    rng.bit_generator.state = state["rng"]
