"""Confidence intervals whose unit is the seed group, since a group's games are not independent.

`evidence` is what each observation counts for: less than 1 where some only repeat others.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import TypeAlias

import numpy as np

from pyramid_envs.kit.position import Array

Interval: TypeAlias = tuple[float, float]

TAIL = 0.025  # left outside on each side
_DRAWS = 40_000
_ANGLES = 100_000
_Z = NormalDist().inv_cdf(1 - TAIL)


@dataclass(frozen=True)
class Estimate:
    """A figure that was measured from a sample of games.

    Attributes:
        value: The figure.
        interval: Its 95% interval, as `(low, high)`.
    """

    value: float
    interval: Interval

    def __sub__(self, other: "Estimate") -> "Estimate":
        """Of two independent estimates, with Newcombe's interval, which keeps their skew."""
        (low, high), (other_low, other_high) = self.interval, other.interval
        below = math.hypot(self.value - low, other_high - other.value)
        above = math.hypot(high - self.value, other.value - other_low)
        gap = self.value - other.value
        return Estimate(gap, (gap - below, gap + above))


def mean_interval(
    scores: Array, lowest: float = 0.0, highest: float = 1.0, *, evidence: float = 1.0
) -> Interval:
    """Gaffke's 95% interval for the mean of independent scores between known bounds.

    The scores are averaged with random weights, along with one more score that is as bad as can
    be (for the lower end) or as good (for the upper end). So a small or unanimous sample still
    gets an honest width, and scores of 0 and 1 alone get the Clopper-Pearson interval.
    """
    values, counts = np.unique(np.round(scores, 12), return_counts=True)
    rng = np.random.default_rng(0)  # only a way to integrate: equal scores get equal intervals
    weights = rng.standard_gamma(counts * evidence, (_DRAWS, len(counts)))
    extra = rng.standard_exponential(_DRAWS)
    whole = weights.sum(axis=1) + extra
    low = lowest + np.quantile(weights @ (values - lowest) / whole, TAIL)
    high = highest - np.quantile(weights @ (highest - values) / whole, TAIL)
    return max(float(low), lowest), min(float(high), highest)


def ratio_interval(amounts: Array, counts: Array, evidence: float = 1.0) -> Interval:
    """A large-sample (delta method) 95% interval for the fraction `sum(amounts) / sum(counts)`."""
    if np.count_nonzero(counts) * evidence < 2:
        return 0.0, 1.0
    ratio = amounts.sum() / counts.sum()
    error = (
        np.std(amounts - ratio * counts, ddof=1) * np.sqrt(len(counts) / evidence) / counts.sum()
    )
    margin = _Z * error
    return max(float(ratio - margin), 0.0), min(float(ratio + margin), 1.0)


def student_interval(values: Array, evidence: float = 1.0) -> Interval:
    """Student's 95% interval for the mean of independent values. One value says nothing."""
    if (count := round(len(values) * evidence)) < 2:
        return -math.inf, math.inf
    margin = student_quantile(count - 1) * values.std(ddof=1) / math.sqrt(count)
    return float(values.mean() - margin), float(values.mean() + margin)


def student_quantile(freedom: int) -> float:
    """The angle whose tangent is t / sqrt(freedom) has the density cos ** (freedom - 1)."""
    edges = np.linspace(0, math.pi / 2, _ANGLES + 1)
    mass = np.cumsum(np.cos((edges[:-1] + edges[1:]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp((1 - 2 * TAIL) * mass[-1], mass, edges[1:]))


def quantile_interval(values: Array, share: float, evidence: float = 1.0) -> Interval:
    """A large-sample 95% interval for a quantile, between two of the values."""
    margin = _Z * math.sqrt(share * (1 - share) / (len(values) * evidence))
    low = np.quantile(values, max(share - margin, 0), method="lower")
    return float(low), float(np.quantile(values, min(share + margin, 1), method="higher"))
