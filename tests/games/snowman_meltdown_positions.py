"""Positions of Snowman Meltdown, set up by hand."""

import pyramid_envs as pe
from pyramid_envs.games.snowman_meltdown import rules
from pyramid_envs.games.snowman_meltdown.board import CELLS, cell_name
from pyramid_envs.games.snowman_meltdown.by_slot import SLOTS
from tests.support import play

CELL_NAMES = [cell_name(cell) for cell in range(CELLS)]

# 4  a0 a1 a2 a5
# 3  c0 c1 c2 c5
# 2  m0 m1 m2 m5
# 1  s0 s1 s2 s5
#     a  b  c  d
TILES = [f"tile {suit}{value}" for suit in "smca" for value in "0125"]


def laid(**options):
    return play(pe.load("snowman_meltdown", **options).new_state(), *TILES)


def position(*snowmen, coins=(), clocks=(), **options):
    """Seat 0 to move on the board above. Each seat's snowmen are given as "b2:3 c1:1".

    Seats have no coins unless told.
    """
    state = laid(num_players=len(snowmen), **options)
    s = state._position
    s.snowmen[:] = s.coins[:] = 0
    s.coins[: len(coins)], s.clock[: len(clocks)] = coins, clocks
    for seat, names in enumerate(snowmen):
        for name in names.split():
            snowman = rules.snowman_at(CELL_NAMES.index(name[:2]), int(name[3]))
            rules.replace(s, seat, SLOTS - 1, snowman)
    return state


def snowmen(state, seat):
    return " ".join(
        sorted(
            f"{cell_name(rules.cell_of(snowman))}:{rules.height_of(snowman)}"
            for snowman in state._position.snowmen[seat].tolist()
            if snowman != rules.GONE
        )
    )


def coins(state):
    return state._position.coins[: state.game.num_players].tolist()


def seen(state, seat=0):
    return state.game.unflatten(state.observation(seat))
