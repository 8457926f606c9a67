"""Snowman positions for tests. A layout is the progress of a seat's bottom, belly and head."""

import pyramid_envs as pe
from pyramid_envs.games.snowman import rules


def laid_out(game, layouts, turn=0):
    """A State in which `turn` is about to roll."""
    state = game.new_state()
    state._position.turn = turn
    for seat, layout in enumerate(layouts):
        rules.place(state._position, seat, layout)
    return state


def position(mine, roll, opponents=(), variant="piggyback", **options):
    """p0 has rolled. p1's parts stand on `opponents`, which are counted as p0's progress.

    On the default board there are suns at 4, 10, 16 and 22, the circuit ends at 24, and 28 is
    the finish.
    """
    game = pe.load("snowman", version=0, variant=variant, **options)
    length, entry = game.options["circuit_length"], int(game.new_state()._position.entry[1])
    theirs = sorted(((progress - 1 - entry) % length + 1 for progress in opponents), reverse=True)
    state = laid_out(game, [mine, (*theirs, 0, 0, 0)[:3]])
    state.play(f"roll {roll}")
    return state


def layout(state, seat=0):
    return tuple(state._position.progress[seat].tolist())
