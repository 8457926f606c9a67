"""A guard against training on normalised observations that have been rounded.

VecNormalize gives floats but keeps the space's dtype, in which a buffer then stores them. An env
is never told of its wrappers, and under SubprocVecEnv is not even in their process. So the check
is made on the model, when stable-baselines3 tells its callbacks that `learn` begins.
"""

import sys
import warnings
from functools import cache, wraps
from typing import Any

import numpy as np

_CALLBACKS = "stable_baselines3.common.callbacks"


def guard_against_rounding() -> None:
    """Check every model of this process from now on, if it has stable-baselines3 loaded."""
    if _CALLBACKS in sys.modules:
        _check_at_training_start(sys.modules[_CALLBACKS].BaseCallback)


def guarding(info: dict[str, Any]) -> dict[str, Any]:
    """`reset`'s info, which takes the guard along if SubprocVecEnv sends it to the model."""
    guard_against_rounding()
    return _GuardingInfo(info) if _CALLBACKS in sys.modules else info


class _GuardingInfo(dict[str, Any]):
    def __reduce__(self) -> tuple[Any, ...]:
        return guarding, (dict(self),)


@cache
def _check_at_training_start(base_callback: Any) -> None:
    start = base_callback.on_training_start

    @wraps(start)
    def check_and_start(callback: Any, *args: Any, **kwargs: Any) -> None:
        _check(getattr(callback, "model", None))
        start(callback, *args, **kwargs)

    base_callback.on_training_start = check_and_start


def _check(model: Any) -> None:
    env = model.get_vec_normalize_env() if hasattr(model, "get_vec_normalize_env") else None
    if env is None or not env.norm_obs or not env.has_attr("set_opponents"):  # not one of ours
        return
    dtype = model.observation_space.dtype
    if dtype is not None and dtype not in (np.float32, np.float64):
        problem = f"{type(model).__name__} would round VecNormalize's observations to {dtype}"
        remedy = "make the env with dtype=np.float32, or give VecNormalize norm_obs=False"
        if hasattr(model, "rollout_buffer"):
            raise ValueError(f"{problem}: {remedy}")
        # A replay buffer keeps raw observations, except for the last of each game.
        warnings.warn(f"{problem} where a game is truncated: {remedy}", stacklevel=2)
