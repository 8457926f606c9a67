"""The standardising of observations that a policy has learnt with."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pyramid_envs.kit.position import Array


class Moments(NamedTuple):
    mean: Array
    var: Array


@dataclass(frozen=True)
class Normaliser:
    """What a model's VecNormalize, if it has one, does to observations. Its moments stay live."""

    moments: Moments | None = None
    epsilon: float = 0.0
    limit: float = 0.0

    @classmethod
    def of(cls, model: Any) -> "Normaliser":
        env = model.get_vec_normalize_env() if hasattr(model, "get_vec_normalize_env") else None
        return cls(env.obs_rms, env.epsilon, env.clip_obs) if env and env.norm_obs else cls()

    def __call__(self, observations: Array) -> Array:
        if self.moments is None:
            return observations
        scaled = (observations - self.moments.mean) / np.sqrt(self.moments.var + self.epsilon)
        return scaled.clip(-self.limit, self.limit).astype(np.float32)
