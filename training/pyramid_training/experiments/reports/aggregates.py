"""Statistics over tasks and seeds, after Agarwal et al. (2021). Scores are [seed, task]."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pyramid_envs.evaluation.matches.statistics import TAIL
from pyramid_envs.kit.position import Array

RESAMPLES = 2000


def interquartile_mean(scores: Array) -> float:
    ordered, quarter = np.sort(scores, axis=None), scores.size // 4
    return float(ordered[quarter : scores.size - quarter].mean())


def performance_profile(scores: Array, thresholds: Array) -> Array:
    """The share of runs that score above each threshold."""
    return (scores.ravel() > thresholds[:, None]).mean(axis=1)


def chance_of_improvement(scores: Array, others: Array) -> float:
    """That a run beats one of the others at the same task, drawn at random. A tie counts half."""
    return float((np.sign(scores[:, None] - others).mean() + 1) / 2)


def bootstrap_interval(statistic: Callable[..., Any], *methods: Array) -> Array:
    """The 95% percentile interval, as [end, ...]. Seeds are drawn again within each task."""
    rng = np.random.default_rng(0)

    def resampled(scores: Array) -> Array:
        return np.take_along_axis(scores, rng.integers(len(scores), size=scores.shape), axis=0)

    found = [statistic(*map(resampled, methods)) for _ in range(RESAMPLES)]
    return np.quantile(found, [TAIL, 1 - TAIL], axis=0)
