"""Snowball Fight! positions, written in the notation of its moves."""

import pyramid_envs as pe
from pyramid_envs.games.snowball_fight import rules
from pyramid_envs.games.snowball_fight.pieces import KINDS, PILES, PYRAMIDS
from pyramid_envs.games.snowball_fight.text import pile_name

NAMES = [pile_name(pile) for pile in PILES]


def position(*hands, loose="", stacks=(), **options):
    """The start of seat 0's turn. Pyramids that are not named are left out of the game."""
    state = pe.load("snowball_fight", num_players=len(hands), **options).new_state()
    s = state._position
    s.undealt[:], s.dealt, s.player = 0, PYRAMIDS, 0
    for seat, names in enumerate(hands):
        for name in names.split():
            rules.add_to_hand(s, seat, NAMES.index(name))
    for name in [*loose.split(), *stacks]:
        rules.add_to_melee(s, NAMES.index(name))
    return state


def hand(state, seat):
    return " ".join(_named(state._position.hand[seat], KINDS))


def melee(state):
    return _named(state._position.melee, len(PILES))


def _named(counts, kinds):
    return sorted(NAMES[kind] for kind in range(kinds) for _ in range(counts[kind]))
