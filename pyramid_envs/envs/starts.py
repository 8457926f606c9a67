"""Where a game begins, and in which seat the caller plays it."""

from collections.abc import Mapping

import numpy as np

from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import header_of
from pyramid_envs.engine.positions import check_same_game
from pyramid_envs.engine.state import SeenState, State
from pyramid_envs.io.checks import short_repr
from pyramid_envs.kit.position import CHANCE, Array
from pyramid_envs.kit.seats import is_in


def given_state(options: object, game: Game) -> State | None:
    """A copy of the state in `reset`'s options. Other options must be accepted, and are ignored."""
    state = options.get("state") if isinstance(options, Mapping) else None
    if state is None:
        return None
    if not isinstance(state, State):
        raise ValueError(f'options["state"] must be a State, not {short_repr(state)}')
    check_same_game(game, state.game)
    if isinstance(state, SeenState):
        raise ValueError("cannot start from this state: it holds only what one seat sees")
    if state.is_over:
        raise ValueError("cannot start from this state: its game is over")
    return state.copy()


def open_seats(game: Game, fixed: int | None, start: State | None) -> Array:
    """Those that the caller's is drawn from: the fixed one, the one to move, or all that are in."""
    seats = [s for s in range(game.num_players) if start is None or is_in(header_of(start), s)]
    if fixed is not None:
        if fixed not in seats:
            raise ValueError(f"cannot start from this state: your seat, {fixed}, is already out")
        return np.array([fixed])
    return np.array(
        seats if start is None or start.current_player == CHANCE else [start.current_player]
    )
