"""Confidence intervals whose unit is the seed group, since a group's games are not independent."""

from statistics import NormalDist
from typing import TypeAlias

import numpy as np

from pyramid_envs.kit.position import Array

Interval: TypeAlias = tuple[float, float]

TAIL = 0.025  # left outside on each side
_DRAWS = 40_000


def mean_interval(scores: Array, lowest: float = 0.0, highest: float = 1.0) -> Interval:
    """Gaffke's 95% interval for the mean of independent scores between known bounds.

    The scores are averaged with random weights, along with one more score that is as bad as can
    be (for the lower end) or as good (for the upper end). So a small or unanimous sample still
    gets an honest width, and scores of 0 and 1 alone get the Clopper-Pearson interval.
    """
    values, counts = np.unique(np.round(scores, 12), return_counts=True)
    rng = np.random.default_rng(0)  # only a way to integrate: equal scores get equal intervals
    weights = rng.standard_gamma(counts, (_DRAWS, len(counts)))
    extra = rng.standard_exponential(_DRAWS)
    whole = weights.sum(axis=1) + extra
    low = lowest + np.quantile(weights @ (values - lowest) / whole, TAIL)
    high = highest - np.quantile(weights @ (highest - values) / whole, TAIL)
    return max(float(low), lowest), min(float(high), highest)


def ratio_interval(amounts: Array, counts: Array) -> Interval:
    """A large-sample (delta method) 95% interval for the fraction `sum(amounts) / sum(counts)`."""
    if np.count_nonzero(counts) < 2:
        return 0.0, 1.0
    ratio = amounts.sum() / counts.sum()
    error = np.std(amounts - ratio * counts, ddof=1) * np.sqrt(len(counts)) / counts.sum()
    margin = NormalDist().inv_cdf(1 - TAIL) * error
    return max(float(ratio - margin), 0.0), min(float(ratio + margin), 1.0)
