"""A trained model in stable-baselines3's own format, which needs none of our classes to load."""

import io
import warnings
from pathlib import Path
from typing import Any

import torch
from sb3_contrib import MaskablePPO

from pyramid_envs.core.files import write_file
from pyramid_training.config import Network
from pyramid_training.network import get_weights, set_weights, shape_arguments
from pyramid_training.ppo import LeanPPO


def export_model(model: LeanPPO, network: Network, path: Path) -> None:
    """The export takes raw observations: their scaling is folded into its first layers."""
    settings: dict[str, Any] = {k: getattr(value, "start", value) for k, value in model.settings}
    with torch.random.fork_rng(devices=[]), warnings.catch_warnings(action="ignore"):
        export = MaskablePPO(
            "MlpPolicy",
            model.games,
            policy_kwargs=shape_arguments(network),
            device="cpu",
            **settings,
        )
    weights = get_weights(model.policy)
    for (first_weight, _), *_ in weights:
        first_weight /= model.games.game._observation_high
    set_weights(export.policy, *weights)
    export.num_timesteps = model.num_timesteps
    content = io.BytesIO()
    export.save(content)
    write_file(path, content.getvalue())
