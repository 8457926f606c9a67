"""What every game's definition must hold to."""

import dataclasses
from itertools import islice

import numpy as np
import pytest

import pyramid_envs as pe
from pyramid_envs.engine import internals
from pyramid_envs.engine.loops import calls
from pyramid_envs.kit import GameDefinition, entry
from pyramid_envs.kit.machine import caller
from tests.support import every_game, random_walk

NEEDED = [f.name for f in dataclasses.fields(GameDefinition) if f.default is dataclasses.MISSING]
GAP = 64  # bytes, which is the widest write
_observe = caller(calls.OBSERVING)


@pytest.mark.parametrize("part", NEEDED)
def test_a_definition_that_leaves_out_a_part_fails_with_its_name(part):
    whole = internals.definition_of(pe.load("freeze_tag"))
    parts = {name: getattr(whole, name) for name in NEEDED}
    GameDefinition(**parts, actions=["pass"])
    del parts[part]
    with pytest.raises(TypeError, match=f"'{part}'"):
        GameDefinition(**parts)


@entry
def observe_without_clearing(observer, rows, seat, view):
    _observe(observer, (calls.at(rows, 0), seat, view))


def check_slices(game):
    """Set the features apart, with a pattern between them that any stray write would spoil."""
    features = internals.features_of(game)
    sizes = np.array([np.prod(feature.shape) for feature in features], int)
    starts = np.cumsum(sizes + GAP) - sizes
    own = np.concatenate([np.arange(size) + at for size, at in zip(sizes, starts, strict=True)])
    for state in islice(random_walk(game, 0), 0, 400, 3):
        positions = pe.Positions([state])
        internals.records_of(positions)["offsets"][0, : len(starts)] = starts
        for seat in range(game.num_players):
            view = np.full(own[-1] + GAP, -1, np.int8)
            view[own] = 0
            expected = view.copy()
            expected[own] = state.observation(seat)
            observer = internals.compiled_game(game).observer
            observe_without_clearing(observer, internals.bytes_of(positions), seat, view)
            assert np.array_equal(view, expected)


@pytest.mark.parametrize(("name", "players"), every_game())
def test_each_feature_is_written_within_its_own_slice(name, players):
    check_slices(pe.load(name, num_players=players))


@pytest.mark.parametrize("nests", [[20], [7, 7, 6], [4, 4, 3, 3, 2, 2, 1, 1]])
def test_and_so_for_any_number_of_martianopolys_colours(nests):
    check_slices(pe.load("martianopoly", nests=nests))
