"""The spaces and argument checks that the environments share."""

import warnings
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from gymnasium import spaces

from pyramid_envs.bots.base import Bot
from pyramid_envs.bots.factory import BotSpec, make_bot
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.inside import door_of, observation_high
from pyramid_envs.engine.state import IllegalMoveError
from pyramid_envs.kit.position import Array
from pyramid_envs.support.checks import one_of, shown, whole_number
from pyramid_envs.support.hardware import check_memory

MAX_ENVS = 2**24


def observation_box(game: Game, dtype: Any) -> spaces.Box:
    high = observation_high(game).astype(dtype)
    return spaces.Box(np.zeros_like(high), high, dtype=dtype)


def checked_num_envs(num_envs: int, game: Game, dtype: np.dtype[Any]) -> int:
    """Refuse a batch that could not fit in memory, before any of it is allocated."""
    count = whole_number("num_envs", num_envs, 1, MAX_ENVS)
    step = game.observation_size * (1 + dtype.itemsize) + game.num_actions
    door = door_of(game)
    each = 2 * (door.layout.itemsize + door.definition.most_moves + step)
    check_memory(f"num_envs={count:,}", count * each)
    return count


def checked_seat(seat: int | None, game: Game) -> int | None:
    return None if seat is None else whole_number("seat", seat, 0, game.num_players - 1)


def in_env(row: int, error: IllegalMoveError) -> IllegalMoveError:
    return IllegalMoveError(f"env {row}: {error}")


def forfeits(on_illegal: str) -> bool:
    return one_of("on_illegal", on_illegal, ("forfeit", "raise")) == "forfeit"


def warn_of_forfeit(error: IllegalMoveError) -> None:
    warnings.warn(f"the game is forfeit: {error}", stacklevel=3)


def opponent_pool(opponents: BotSpec, game: Game) -> tuple[list[Bot], Array]:
    """Bots and their chances of a seat, from one bot, a list, or a mapping to weights."""
    if isinstance(opponents, Mapping):
        specs, weights = list(opponents), list(opponents.values())
    else:
        specs = list(opponents) if isinstance(opponents, list | tuple) else [opponents]
        weights = [1.0] * len(specs)
    if not all(map(_is_weight, weights)) or not any(weights):
        raise ValueError(
            f"opponents needs at least one bot, with weights from 0 to 1e300, not all 0, "
            f"not {shown(opponents)}"
        )
    bots = [make_bot(spec, game, deterministic=False) for spec in specs]
    return bots, np.array(weights, float) / sum(weights)


def _is_weight(value: Any) -> bool:
    number = value.item() if isinstance(value, np.generic) else value
    return isinstance(value, Real) and 0 <= number <= 1e300  # so that they can be added up
