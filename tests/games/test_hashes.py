"""Positions hash alike where play goes on alike, and nowhere else."""

from itertools import islice

import numpy as np
import pytest

import pyramid_envs as pe
from tests.games import martianopoly_positions, snowball_fight_positions, snowman_meltdown_positions
from tests.support import play, random_walk


def alike(one, other):
    return len(set(pe.Positions([one, other]).hashes())) == 1


@pytest.mark.parametrize("name", pe.list_games())
def test_among_all_lines_of_play_equal_hashes_go_with_equal_observations(name):
    """A game's observation holds all that bears on its play. Here no seat is out yet."""
    game, transpositions = pe.load(name), 0
    for start in islice(random_walk(game, 0), 46, 120, 24):
        positions = pe.Positions([start])
        for _ in range(6):
            positions = positions[:3000].children().positions
            playing = positions[~positions.is_over]
            seen = [playing.observation(0), playing.observation(1), playing.current_player[:, None]]
            views = list(map(bytes, np.hstack(seen).astype(np.int8)))
            hashes = playing.hashes().tolist()
            assert len({*hashes}) == len({*views}) == len({*zip(hashes, views, strict=True)})
            transpositions += len(hashes) - len({*hashes})
    assert transpositions


def test_martianopoly_forgets_the_last_roll_but_not_doubles_being_settled():
    def after(*rolls, hand=""):
        return play(martianopoly_positions.position(hand, ""), *rolls)

    assert alike(after("roll 1 4"), after("roll 2 3"))
    assert alike(after("roll 1 4", hand="r3"), after("roll 2 3", hand="r3"))
    assert not alike(after("roll 1 3", hand="r3"), after("roll 2 2", hand="r3"))


def test_martianopoly_forgets_where_a_seat_went_bankrupt():
    def bankrupt_by(roll):
        return play(martianopoly_positions.position("", "", "", trees={2: "r1", 4: "r1"}), roll)

    assert bankrupt_by("roll 1 2").returns()[0] < 0
    assert alike(bankrupt_by("roll 1 2"), bankrupt_by("roll 1 4"))


def test_snowball_fight_remembers_only_the_colours_that_were_sent():
    position = snowball_fight_positions.position
    first = play(position("r3 y2 b1", "k1", loose="g3 k3", stacks=["r1 on y2 b3"]), "tree r y b")
    second = play(position("b3 y2 r1", "k1", loose="g3 k3", stacks=["b1 on y2 r3"]), "tree b y r")
    assert alike(first, second)
    red = play(position("r2", "k1", loose="y2 b1"), "send r2")
    assert not alike(red, play(position("y2", "k1", loose="r2 b1"), "send y2"))


def test_meltdown_forgets_the_coins_and_clock_only_of_a_seat_that_is_out():
    def melted(height, coins, clock):
        state = snowman_meltdown_positions.position(
            f"a1:{height}", "b2:3", "c3:3", coins=[coins], clocks=[clock]
        )
        return play(state, f"melt a1 {height}")

    assert alike(melted(1, 0, 0), melted(1, 4, 2))
    assert not alike(melted(2, 1, 0), melted(2, 2, 0))
    assert not alike(melted(2, 1, 0), melted(2, 1, 1))
