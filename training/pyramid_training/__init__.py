"""Train agents with stable-baselines3. docs/training.md is the guide."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pyramid_training.config.loading import load_config
    from pyramid_training.learners.callbacks import EvaluateAgainst, SelfPlay
    from pyramid_training.learners.td import TD
    from pyramid_training.learners.vec_env import make_vec_env
    from pyramid_training.networks.own_module import register_network
    from pyramid_training.runs.launch import resume, train

__all__ = [
    "TD",
    "EvaluateAgainst",
    "SelfPlay",
    "load_config",
    "make_vec_env",
    "register_network",
    "resume",
    "train",
]

_HOMES = {
    "TD": "learners.td",
    "EvaluateAgainst": "learners.callbacks",
    "SelfPlay": "learners.callbacks",
    "load_config": "config.loading",
    "make_vec_env": "learners.vec_env",
    "register_network": "networks.own_module",
    "resume": "runs.launch",
    "train": "runs.launch",
}


def __getattr__(name: str) -> Any:
    """Import on first use, since torch takes seconds and may not be installed."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    extras = importlib.import_module("pyramid_envs.support.extras")
    return getattr(extras.require(f"{__name__}.{_HOMES[name]}", "train", "training"), name)
