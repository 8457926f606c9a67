"""What a user's evaluator answers, checked before compiled code gets it."""

import warnings
from typing import Any

import numpy as np

from pyramid_envs.engine.game import Game
from pyramid_envs.io.checks import as_array, short_repr
from pyramid_envs.kit.position import Array
from pyramid_envs.search.afterstates import DISCOUNT

_ROUNDING = 1e-4  # by which a value may pass its range unremarked


def within_range(values: Array, best: Array, warn: bool) -> Array:
    """An estimate never outbids a real win, or makes a real loss look like a way out.

    `best` is what each seat gets for a win, as float32.
    """
    if values.min() >= -1 and (values <= best).all():
        return values
    if warn and np.abs(values).max() > 1 + _ROUNDING:
        warnings.warn(
            "the evaluator returned values outside -1 to 1, the range of returns; they are clipped",
            stacklevel=1,
        )
    clipped = values.clip(-1, best)
    return np.where(clipped != values, np.float32(DISCOUNT) * clipped, values)


def checked_answer(answer: Any, game: Game, rows: int) -> tuple[Array, Array]:
    """An evaluator's priors, empty if it gave none, and its values."""
    if not isinstance(answer, tuple | list) or len(answer) != 2:
        raise ValueError(f"the evaluator must return (priors, values), not {short_repr(answer)}")
    values = _numbers("values", answer[1], (rows, game.num_players), "seat")
    if answer[0] is None:
        return np.empty((0, 0), np.float32), values
    priors = _numbers("priors", answer[0], (rows, game.num_actions), "action")
    if priors.min() < 0:
        raise ValueError("the evaluator returned negative priors: give probabilities, not logits")
    return priors, values


def _numbers(name: str, given: Any, shape: tuple[int, int], axis: str) -> Array:
    try:
        array = np.require(as_array(given), np.float32, ["C", "W"])
    except (TypeError, ValueError, RuntimeError) as error:
        raise ValueError(f"the evaluator's {name} are not an array of numbers: {error}") from None
    if array.shape != shape:
        raise ValueError(
            f"the evaluator returned {name} of shape {array.shape}, "
            f"where {shape[0]} positions need [row, {axis}] = {shape}"
        )
    if not np.isfinite(array).all():
        row = np.isfinite(array).all(axis=1).argmin()
        raise ValueError(
            f"the evaluator returned NaN or infinite {name}, in row {row} of its batch"
        )
    return array
