"""Who sits in the seats that are not the caller's."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from pyramid_envs.bots.base import Bot
from pyramid_envs.bots.factory import BotSpec, make_bot
from pyramid_envs.bots.lineups import checked_lineup, places_after
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.loops.seated import CALLER
from pyramid_envs.io.checks import short_repr
from pyramid_envs.kit.position import Array


class Pool(NamedTuple):
    bots: list[Bot]
    chances: Array | None  # each bot's, of any one seat; None if the bots are a lineup


def opponent_pool(opponents: BotSpec, game: Game, lineup: Sequence[BotSpec] | None = None) -> Pool:
    """From one bot, a list, or a mapping to weights; or else from a lineup."""
    if lineup is not None:
        specs, chances = checked_lineup(lineup, game, "opponents", opponents), None
    else:
        specs = list(opponents) if isinstance(opponents, Mapping | list | tuple) else [opponents]
        weights = list(opponents.values()) if isinstance(opponents, Mapping) else [1] * len(specs)
        if not all(map(_is_weight, weights)) or not any(weights):
            raise ValueError(
                "opponents needs at least one bot, with weights from 0 to 1e300, not all 0, "
                f"not {short_repr(opponents)}"
            )
        chances = np.array(weights, float) / sum(map(float, weights))
    return Pool([make_bot(spec, game, deterministic=False) for spec in specs], chances)


def draw_seating(
    chances: Array | None, seats: Array, num_players: int, rng: np.random.Generator
) -> Array:
    """[game, seat]: an index into the pool's bots, or CALLER in each game's entry of `seats`."""
    places = places_after(seats, num_players)
    bots = places - 1 if chances is None else rng.choice(len(chances), places.shape, p=chances)
    return np.where(places, bots, CALLER)


def _is_weight(value: Any) -> bool:
    number = value.item() if isinstance(value, np.generic) else value
    return isinstance(value, Real) and 0 <= number <= 1e300  # so that they can be added up
