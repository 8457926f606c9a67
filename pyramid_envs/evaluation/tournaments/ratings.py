"""Bradley-Terry ratings on the Elo scale, with intervals from a Bayesian bootstrap.

Each player has a strength, and a seat wins with a chance in proportion to its player's strength
(Luce's extension of the model to more than two seats).
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pyramid_envs.evaluation.matches.statistics import TAIL, Interval
from pyramid_envs.kit.position import Array

_ELO = 400 / math.log(10)
_DRAWS = 1000
_PRIOR = 0.5  # seed groups given to each side of each match: a clean sweep gets a finite rating
_MOST_STEPS = 200


@dataclass(frozen=True)
class Rating:
    """One player's strength in a tournament.

    Attributes:
        player: Its name.
        rating: Its Bradley-Terry strength on the Elo scale. A tournament's ratings average 0.
        interval: The rating's 95% interval, as `(low, high)`.
    """

    player: str
    rating: float
    interval: Interval


def rate(
    players: Sequence[str],
    scores: Mapping[tuple[int, int], Array],
    seats: int,
    evidence: Sequence[float] | float = 1.0,
) -> tuple[Rating, ...]:
    """Ratings that average zero, best first.

    `scores[i, j]` holds, for each seed group, player i's share of the wins with player j in the
    other seats. All matches use the same groups, so they are reweighted together. `evidence` is
    what a group counts for in each match.
    """
    pairs, shares = np.array(list(scores)), np.array(list(scores.values()))
    worth = np.broadcast_to(evidence, len(pairs))
    won, played = worth * shares.sum(axis=1), worth * shares.shape[1]
    best = _fit(pairs, won + _PRIOR, played - won + _PRIOR, seats, np.zeros(len(players)))
    repeated = {i: np.unique(shares[i], return_counts=True) for i in np.flatnonzero(worth < 1)}
    rng = np.random.default_rng(0)
    draws = []
    for _ in range(_DRAWS):
        weights = rng.standard_exponential(size=shares.shape[1:])
        won, played = shares @ weights, np.full(len(pairs), weights.sum())
        for match, (values, counts) in repeated.items():
            own = rng.standard_gamma(counts * worth[match])
            won[match], played[match] = values @ own, own.sum()
        for_i, for_j = rng.standard_gamma(_PRIOR, (2, len(pairs)))
        draws.append(_fit(pairs, won + for_i, np.maximum(played - won, 0) + for_j, seats, best))
    low, high = _ELO * np.quantile(draws, [TAIL, 1 - TAIL], axis=0)
    return tuple(
        Rating(players[i], float(_ELO * best[i]), (float(low[i]), float(high[i])))
        for i in np.argsort(-best, kind="stable")
    )


def _fit(pairs: Array, won: Array, lost: Array, seats: int, start: Array) -> Array:
    """The log-strengths of greatest likelihood, by Newton's method with short steps."""
    (i, j), strengths, count = pairs.T, start.copy(), len(start)
    for _ in range(_MOST_STEPS):
        chance = 1 / (1 + (seats - 1) * np.exp(strengths[j] - strengths[i]))
        surplus = won * (1 - chance) - lost * chance
        gradient = np.bincount(i, surplus, count) - np.bincount(j, surplus, count)
        links = np.zeros((count, count))
        links[i, j] = (won + lost) * chance * (1 - chance)
        links += links.T
        # Only differences matter. Adding 1 throughout picks the step that keeps the mean at zero.
        step = np.linalg.solve(np.diag(links.sum(axis=1)) - links + 1, gradient)
        longest = np.abs(step).max()
        strengths += step / max(longest, 1)
        if longest < 1e-6:
            break
    return strengths
