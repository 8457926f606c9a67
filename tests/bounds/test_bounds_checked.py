"""Compiled code checks no bounds, so the tests that reach it are run again with checks on."""

import os
import subprocess
import sys
from pathlib import Path

import pyramid_envs as pe

TESTS = [
    "bounds/overruns.py",
    *(f"games/test_{name}_properties.py" for name in pe.list_games()),
    "engine/test_positions.py",
    "envs/test_every_game.py::test_state_aec_and_batch_agree",
    "envs/test_every_game.py::test_the_vector_env_agrees_with_state",
    "envs/test_every_game.py::test_random_playouts",
    "bots/test_bots.py::test_bots_play_legal_moves_that_follow_from_their_seed",
    "search/test_search.py::test_a_result_describes_every_kind_of_row",
    "search/test_search.py::test_a_tree_that_is_full_stops_growing_and_the_search_goes_on",
    "training/td/test_td.py::test_torch_and_compiled_code_give_the_same_values",
    "envs/test_starts.py",
    "envs/test_opponents.py",
    "training/sb3/test_ppo.py",
    "training/sb3/test_action_facts.py",
]


def test_no_compiled_loop_goes_out_of_bounds():
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    command += [str(Path(__file__).parents[1] / test) for test in TESTS]
    variables = {**os.environ, "NUMBA_BOUNDSCHECK": "1"}
    result = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout[-3000:]
