"""A guard against training on normalised observations that have been rounded."""

import inspect
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np


def refuse_rounding() -> None:
    """Call this in `reset`, with which stable-baselines3's `learn` begins.

    VecNormalize gives floats but keeps the space's dtype, in which a rollout buffer then stores
    them. An env is never told of its wrappers, so the model is looked for among the callers.
    """
    for model in _learning_models():
        normalising = getattr(model.get_vec_normalize_env(), "norm_obs", False)
        dtype = model.observation_space.dtype
        if normalising and dtype is not None and dtype not in (np.float32, np.float64):
            problem = f"{type(model).__name__} would round VecNormalize's observations to {dtype}"
            remedy = "make the env with dtype=np.float32, or give VecNormalize norm_obs=False"
            if hasattr(model, "rollout_buffer"):
                raise ValueError(f"{problem}: {remedy}")
            # A replay buffer keeps raw observations, except for the last of each game.
            warnings.warn(f"{problem} where a game is truncated: {remedy}", stacklevel=2)


def _learning_models() -> Iterator[Any]:
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        caller = frame.f_locals.get("self") if frame.f_code.co_name == "learn" else None
        if hasattr(caller, "get_vec_normalize_env"):
            yield caller
