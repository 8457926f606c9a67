"""Martianopoly's own options."""

import numpy as np

from pyramid_envs.kit import Option, Options, short_repr, switch, whole_number

from .board import LOTS
from .pieces import MOST_COLOURS


def _resolve_nests(value: object, earlier: Options) -> list[int]:
    if value is None:
        return [5, 5, 5, 5]
    counts = value.tolist() if isinstance(value, np.ndarray) else value
    if not isinstance(counts, list | tuple) or not 1 <= len(counts) <= MOST_COLOURS:
        raise ValueError(
            f"nests must be a list of 1 to {MOST_COLOURS} numbers, not {short_repr(value)}"
        )
    nests = [whole_number("each entry of nests", count, 0, LOTS) for count in counts]
    if sum(nests) != LOTS:
        raise ValueError(f"nests must sum to {LOTS}, but {nests} sums to {sum(nests)}")
    return nests


_NESTS = Option(
    "nests",
    f"Nests of each colour: up to {MOST_COLOURS} numbers that sum to {LOTS}.",
    _resolve_nests,
)
_EXACT_POINTS = (
    "exact_points",
    "Whether you must take as much of an allowance as can be had, and pay exactly if you can.",
)
OPTIONS = (_NESTS, switch(*_EXACT_POINTS, lambda _: True))
OPTIONS_OF_VERSION_0 = (_NESTS, switch(*_EXACT_POINTS))
