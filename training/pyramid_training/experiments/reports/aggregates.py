"""Statistics over tasks and seeds, after Agarwal et al. (2021). Scores are [..., seed, task].

Their percentile bootstrap is too narrow with few seeds, and is blind to the luck of the scoring
games, which all seeds share. So the intervals here are others.
"""

import math
from collections.abc import Callable
from functools import cache
from statistics import NormalDist

import numpy as np

from pyramid_envs.evaluation.matches.statistics import TAIL, Interval, student_quantile
from pyramid_envs.kit.position import Array

RESAMPLES = 1000
Z = NormalDist().inv_cdf(1 - TAIL)


def mean(scores: Array) -> Array:
    return scores.mean(axis=(-2, -1))


def interquartile_mean(scores: Array) -> Array:
    ordered = np.sort(scores.reshape(*scores.shape[:-2], -1))
    quarter = ordered.shape[-1] // 4
    return ordered[..., quarter : ordered.shape[-1] - quarter].mean(axis=-1)


def performance_profile(scores: Array, thresholds: Array) -> Array:
    """The share of runs that score above each threshold."""
    return (scores.ravel() > thresholds[:, None]).mean(axis=1)


def chance_of_improvement(scores: Array, others: Array) -> Array:
    """That a run beats one of the others at the same task, drawn at random. A tie counts half."""
    signs = np.sign(scores[..., :, None, :] - others[..., None, :, :])
    return (signs.mean(axis=(-3, -2, -1)) + 1) / 2


def score_interval(statistic: Callable[[Array], Array], scores: Array, errors: Array) -> Interval:
    """Student's 95% interval, for the seeds and the scoring games together.

    `errors` has the standard error of the scoring games at each task. The seeds' variance comes
    from a bootstrap within each task, scaled up to be unbiased, and has Welch's degrees of freedom.
    """
    rng, (seeds, tasks) = np.random.default_rng(0), scores.shape
    centres = scores.mean(axis=0)
    widened = centres + (scores - centres) * math.sqrt(seeds / (seeds - 1))
    drawn = widened[rng.integers(seeds, size=(RESAMPLES, seeds, tasks)), np.arange(tasks)]
    alone = (np.where(np.arange(tasks) == task, drawn, scores) for task in range(tasks))
    parts = np.array([statistic(each).var() for each in alone])
    freedom = (seeds - 1) * (parts.sum() ** 2 / (parts**2).sum() if (parts**2).any() else 1)
    value = float(statistic(scores))
    of_seeds = max(np.mean((statistic(drawn) - value) ** 2), parts.sum())
    of_games = statistic(_with_luck(scores, errors, rng)).var()
    margin = math.sqrt(_quantile(int(freedom + 1e-9)) ** 2 * of_seeds + Z**2 * of_games)
    return value - margin, value + margin


def improvement_interval(scores: Array, errors: Array, others: Array, theirs: Array) -> Interval:
    """Wilson's 95% interval, with a trial for each pair of runs that shares no run with another.

    It is widened to hold what other luck in the scoring games would have given.
    """
    rng, trials = np.random.default_rng(0), min(scores.size, others.size)
    chance, pull = float(chance_of_improvement(scores, others)), Z**2 / trials
    centre = (chance + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * chance * (1 - chance) + pull**2 / 4) / (1 + pull)
    lucky = chance_of_improvement(_with_luck(scores, errors, rng), _with_luck(others, theirs, rng))
    low, high = np.quantile(lucky, [TAIL, 1 - TAIL])
    below = math.hypot(chance - centre + margin, max(chance - low, 0))
    above = math.hypot(centre + margin - chance, max(high - chance, 0))
    return max(chance - below, 0.0), min(chance + above, 1.0)


def _with_luck(scores: Array, errors: Array, rng: np.random.Generator) -> Array:
    """All the seeds of a task are scored on the same dice, so they move together."""
    return scores + errors * rng.standard_normal((RESAMPLES, 1, len(errors)))


_quantile = cache(student_quantile)
