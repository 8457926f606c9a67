"""Martianopoly positions, written in the notation of its moves."""

import pyramid_envs as pe
from pyramid_envs.games.martianopoly import pieces
from pyramid_envs.games.martianopoly.board import LOTS
from pyramid_envs.games.martianopoly.position import ROLL, add, add_to_tree, set_nest
from pyramid_envs.games.martianopoly.text import piece_name

NAMES = [piece_name(piece) for piece in range(pieces.PIECES)]


def position(*hands, squares=(), nests=None, trees=None, centre="", **options):
    """Seat 0 is to roll. Pieces that are not named are left out of the game.

    `nests` and `trees` map lots to top pieces: a tree "r2" is a red 2 on a red 3.
    """
    state = pe.load("martianopoly", version=0, num_players=len(hands), **options).new_state()
    s = state._position
    s.unlaid[:], s.laid, s.phase = 0, LOTS, ROLL
    s.square[: len(squares)] = squares
    for holder, names in [*enumerate(hands), (pieces.CENTRE, centre)]:
        for name in names.split():
            add(s, holder, NAMES.index(name), 1)
    for lot, top in (nests or {}).items():
        set_nest(s, lot, pieces.COLOUR_LETTERS.index(top[0]), int(top[1]))
    for lot, top in (trees or {}).items():
        colour = pieces.COLOUR_LETTERS.index(top[0])
        for points in range(3, int(top[1]) - 1, -1):
            add(s, 0, pieces.piece_of(colour, points), 1)
            add_to_tree(s, 0, lot, colour)
    return state


def hand(state, holder):
    counts = state._position.hand[holder]
    return " ".join(name for name, count in zip(NAMES, counts, strict=True) for _ in range(count))


def centre(state):
    return hand(state, pieces.CENTRE)


def tops(state):
    """The top piece of every nest, and of every tree, by lot."""
    s = state._position

    def named(heights, points):
        return {
            lot: f"{pieces.COLOUR_LETTERS[s.colour[lot]]}{points[height]}"
            for lot, height in enumerate(heights)
            if height
        }

    return named(s.nest, " 123"), named(s.tree, " 321")
