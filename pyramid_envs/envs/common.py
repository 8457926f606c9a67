"""The spaces and argument checks that the environments share."""

import warnings
from typing import Any

import numpy as np
from gymnasium import spaces

from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import compiled_game, observation_high
from pyramid_envs.engine.state import IllegalMoveError
from pyramid_envs.io.checks import as_integer, one_of, whole_number
from pyramid_envs.parallel.hardware import check_memory

MAX_ENVS = 2**24
_SETTINGS = "game", "seat", "dtype", "on_illegal", "skip_forced", "end_together", "render_mode"
_USE_MASKS = (
    "Choose among the actions in the mask, as sb3-contrib's MaskablePPO does; "
    'or for an algorithm without masks, make the env with on_illegal="random"'
)


class _ObservationBox(spaces.Box):
    """Equal to its int8 form too, so that a model saved with that loads beside this env."""

    def __eq__(self, other: object) -> bool:
        if isinstance(other, spaces.Box) and other.dtype == np.int8:
            return np.array_equal([other.low, other.high], [self.low, self.high])
        return super().__eq__(other)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        """A model's file holds its spaces, and should load without this package."""
        return object.__new__, (spaces.Box,), vars(self)


def observation_box(game: Game, dtype: Any = np.float32, views: int = 1) -> spaces.Box:
    high = np.tile(observation_high(game), views).astype(dtype)
    return _ObservationBox(np.zeros_like(high), high, dtype=dtype)


def checked_num_envs(num_envs: int, game: Game, dtype: np.dtype[Any]) -> int:
    """Refuse a batch that could not fit in memory, before any of it is allocated."""
    count = whole_number("num_envs", num_envs, 1, MAX_ENVS)
    step = game.observation_size * (1 + dtype.itemsize) + game.num_actions
    compiled = compiled_game(game)
    each = 2 * (compiled.layout.itemsize + compiled.definition.most_moves + step)
    check_memory(f"num_envs={count:,}", count * each)
    return count


def checked_seat(seat: int | None, game: Game) -> int | None:
    return None if seat is None else whole_number("seat", seat, 0, game.num_players - 1)


def checked_limit(name: str, limit: int | None) -> int | None:
    """A time limit. To Gymnasium and PettingZoo, -1 means none."""
    return None if limit is None or as_integer(limit) == -1 else whole_number(name, limit, 1)


def settings_of(game: Game) -> set[str]:
    return {"opponents", "lineup", *_SETTINGS, *game.options}


def refuse_setting(name: str, game: Game) -> None:
    """Raise if `name` is an argument of our envs, which would never read it as an attribute."""
    if name in ("opponents", "lineup"):
        raise AttributeError(f"{name!r} cannot be set as an attribute: call set_opponents")
    if name in settings_of(game):
        raise AttributeError(f"{name!r} cannot be set on an env: give it to a new one")


def in_env(row: int, error: IllegalMoveError, advise: bool = False) -> IllegalMoveError:
    return IllegalMoveError(f"env {row}: {error}" + f". {_USE_MASKS}" * advise)


def checked_on_illegal(on_illegal: str) -> str:
    return one_of("on_illegal", on_illegal, ("forfeit", "raise", "random"))


def warn_of_forfeit() -> None:
    """Each env calls this once. The text never varies, so Python shows it once for them all."""
    warnings.warn(f"an illegal action forfeits the game. {_USE_MASKS}", stacklevel=1)
