"""Train agents with MaskablePPO. docs/training.md is the guide."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pyramid_training.config_file import load_config
    from pyramid_training.runs import resume, train
    from pyramid_training.vec_env import make_vec_env

__all__ = ["load_config", "make_vec_env", "resume", "train"]

_HOMES = {
    "load_config": "config_file",
    "make_vec_env": "vec_env",
    "resume": "runs",
    "train": "runs",
}


def __getattr__(name: str) -> Any:
    """Import on first use, since torch takes seconds and may not be installed."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    errors = importlib.import_module("pyramid_envs.core.errors")
    return getattr(errors.require(f"{__name__}.{_HOMES[name]}", "train", "training"), name)
