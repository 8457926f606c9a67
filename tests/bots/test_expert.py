"""`expert` has a network for every table, and the docs' ladder is the one that was measured."""

import itertools
import json
import pickle

import numpy as np
import pytest

import pyramid_envs as pe
from pyramid_envs.engine import internals
from pyramid_envs.nn.shipped import NETWORKS, expert_network
from pyramid_training import load_config
from tests.support import random_walk
from tools import ladder

OF_VERSION_0 = [f"snowman_td_{seats}p_v0" for seats in (2, 3, 4)]


def test_there_is_one_small_file_for_each_table():
    files = list(NETWORKS.iterdir())
    assert sorted(file.stem for file in files) == sorted([*ladder.TABLES, *OF_VERSION_0])
    assert len(ladder.TABLES) == 22
    assert sum(file.stat().st_size for file in files) <= 15e6


@pytest.mark.parametrize(("name", "game"), ladder.TABLES.items(), ids=ladder.TABLES)
def test_a_network_is_its_configs_and_beats_random(name, game):
    config = load_config(name)
    assert config.load_game() == game
    assert expert_network(game).widths == config.td.net_arch
    games = game.num_players * (300 if game.name == "snowman" else 20)
    result = pe.evaluate("expert:0", game, against="random", games=games, solve=False)
    assert result.interval[0] > 1 / game.num_players


@pytest.mark.parametrize("version", [0, 1])
def test_in_each_version_of_snowman_it_is_close_to_perfect(version):
    game = pe.load("snowman", version=version)
    heuristic, expert, pretrained = (
        pe.evaluate(bot, game, games=200, solve=True).given_away.per_decision
        for bot in ("heuristic", "expert:0", "pretrained")
    )
    assert expert < heuristic / 10 and pretrained < heuristic


def test_other_options_are_told_which_config_to_train():
    with pytest.raises(ValueError, match=r"circuit_length.*train snowman_td_3p --set"):
        pe.make_bot("expert", pe.load("snowman", num_players=3, circuit_length=40))
    with pytest.raises(ValueError, match=r"not suns=.*train snowman_td_2p_piggyback --set"):
        pe.make_bot("expert", pe.load("snowman", variant="piggyback", suns=[3, 9]))


def test_it_varies_its_play_only_in_a_game_that_drags_on():
    """Two players who never vary can repeat a round of Snowball Fight! for ever."""
    game = pe.load("snowball_fight")
    states = [state.copy() for _, state in zip(range(60), random_walk(game, 0), strict=False)]
    positions = pe.Positions([state for state in states if len(state.legal_actions()) > 1])

    def values_chosen(seed):
        found = pe.Search(game, "expert", 0, seed).run(positions)
        return found.action_values[np.arange(len(positions)), found.action]

    best = np.nanmax(pe.Search(game, "expert", 0).run(positions).action_values, axis=1)
    assert all((values_chosen(seed) == best).all() for seed in range(20))
    internals.bytes_of(positions).view(internals.compiled_game(game).layout)["decisions"] = 2000
    varied = np.mean([values_chosen(seed) < best for seed in range(20)])
    assert 0 < varied < 1 / 8


def decisions_of(game, count):
    states = (state.copy() for state in random_walk(game, 0) if len(state.legal_actions()) > 1)
    return pe.Positions([*itertools.islice(states, count)])


def test_it_stops_at_a_clear_lead_and_spends_more_on_a_close_decision():
    game = pe.load("freeze_tag")
    positions, expert, made = decisions_of(game, 40), pe.make_bot("expert", game, seed=0), []
    full = expert.run(positions)
    assert (full.visits.sum(axis=1) == 380).all()
    for row in range(len(positions)):
        [action] = expert.act_batch(positions[row : row + 1])
        made.append(expert._idle[0]._tree.nodes[0, 0]["visits"] - 1)
        assert full.action_values[row, action] > np.nanmax(full.action_values[row]) - 0.05
    assert min(made) < 100 and max(made) == 456


@pytest.mark.parametrize("name", ["freeze_tag", "snowman_meltdown"])
def test_what_it_remembers_changes_no_result_and_is_not_sent_to_workers(name, monkeypatch):
    game = pe.load(name)
    positions, expert = decisions_of(game, 10), pe.Search(game, "expert", 50)
    size, first = len(pickle.dumps(expert)), expert.run(positions)
    assert expert._idle[0]._plan.known.entries["check"].any()
    assert len(pickle.dumps(expert)) == size
    monkeypatch.setattr("pyramid_envs.search.transpositions._ENTRIES_A_SIMULATION", 0)
    for found in (expert.run(positions), pe.Search(game, "expert", 50).run(positions)):
        assert (found.values == first.values).all() and (found.visits == first.visits).all()


def test_the_docs_show_the_whole_ladder_as_it_was_measured():
    results = json.loads(ladder.RESULTS.read_bytes())
    for name, game in ladder.TABLES.items():
        assert set(results[name]) == set(ladder.rungs(game)), name
    assert ladder.PAGE.read_text("utf-8") == ladder.current_page(), "python -m tools.ladder --only"
