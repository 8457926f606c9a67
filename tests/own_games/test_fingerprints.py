"""Results do not outlive the rules, networks and bots that earned them."""

import inspect
import json
import runpy
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import pyramid_envs as pe
from pyramid_envs.bots.fingerprints import bot_fingerprint
from pyramid_envs.engine.internals import fingerprints_of
from pyramid_envs.evaluation.matches.match import Match
from pyramid_envs.jit.cache_key import with_inner
from pyramid_envs.nn.registered import NETWORKS
from pyramid_training import TD, resume, train
from tests.evaluation.support import run_here, untrained_policy
from tests.own_games.conftest import NIM

MISERE = "win(s, s.turn)", "win(s, 1 - s.turn)"
HELPED = NIM.replace("s.heap -= action + 1", "s.heap -= taken(action)").replace(
    "def apply_action",
    "LEAST = 1\n@rule\ndef taken(action):\n    return action + LEAST\n\ndef apply_action",
)
NETWORK = """
import torch
from pyramid_training import register_network

class Tiny(torch.nn.Linear):
    def __init__(self, game):
        super().__init__(game.observation_size, game.num_players)

    def forward(self, observation):
        return super().forward(observation)

register_network("edited", Tiny)
"""
NEGATED = "return super()", "return -super()"
SMALL = {"algorithm": "td", "total_timesteps": 8, "num_envs": 2, "td": {"n_steps": 4}}
SMALL |= {"evaluation": {"against": "random", "games": 2}}


@pytest.fixture
def define(tmp_path, monkeypatch):
    """Runs a file of the user's, with some edits."""
    monkeypatch.chdir(tmp_path)

    def run(source, *edits, file="rules.py"):
        for old, new in edits:
            assert old in source
            source = source.replace(old, new)
        Path(file).parent.mkdir(exist_ok=True)
        Path(file).write_text(source)
        return runpy.run_path(file)

    yield run
    NETWORKS._entries.pop("edited", None)


@pytest.mark.parametrize(
    ("edit", "parts"),
    [
        (MISERE, ["rules"]),
        (("LEAST = 1", "LEAST = 2"), ["rules"]),
        (("action + LEAST", "action * LEAST"), ["rules"]),
        (("s.heap = 21", "s.heap = 20"), ["rules"]),
        (("view[0], view[1]", "view[1], view[0]"), ["rules"]),
        (("heap = stored(np.int8)", "heap = stored(np.int16)"), ["rules"]),
        (("title=", "rate_actions=lambda s, legal, count, ratings: None, title="), ["heuristic"]),
        (
            (
                "def set_up(s, options):",
                '\n\n# Note.\ndef set_up(s: Position, options):\n    "Words."',
            ),
            [],
        ),
        (("Matches left.", "Sticks."), []),
        (('title="Nim"', 'title="Nim!", summary="Take some.", describe=lambda s: ""'), []),
    ],
)
def test_an_edit_changes_just_the_fingerprints_that_it_bears_on(define, edit, parts):
    define(HELPED)
    before = fingerprints_of(pe.load("nim"))
    define(HELPED, edit, file="elsewhere/other.py")
    now = fingerprints_of(pe.load("nim"))
    assert all(each.endswith("@source") for each in now.values())
    assert [part for part in now if now[part] != before[part]] == parts


def test_rules_without_a_source_go_by_their_bytecode():
    found = []
    for source in (NIM, f"# Moved.\n{NIM}", NIM.replace(*MISERE)):
        exec(source, {"__name__": "typed"})
        found.append(fingerprints_of(pe.load("nim"))["rules"])
    assert found[0] == found[1] != found[2] and "@python3" in found[0]


@pytest.mark.full
@pytest.mark.parametrize("python", ["python3.12", "python3.13", "python3.14"])
def test_another_python_reads_a_function_alike(python):
    file = Path(pe.__file__).with_name("user_code") / "source_trees.py"
    program = f"""
import runpy, sys
from collections.abc import Iterator
from types import CodeType
{inspect.getsource(with_inner)}
sys.modules["pyramid_envs.jit.cache_key"] = sys.modules[__name__]  # that Python has no packages
module = runpy.run_path({str(file)!r})
print([module["source_tree"](x.__code__) for x in module.values() if hasattr(x, "__code__")
       and x.__code__.co_filename == {str(file)!r}])
"""
    ours, theirs = (
        subprocess.check_output([each, "-c", program], text=True)
        for each in (sys.executable, shutil.which(python))
    )
    assert ours == theirs and "FunctionDef" in ours and "[None" not in ours


def test_a_run_and_its_policy_are_refused_under_edited_rules(define):
    define(NIM)
    run = train(SMALL | {"game": "nim"}, "run", quiet=True)
    model = TD.from_policy(run)
    model.save("model.zip")
    define(NIM, MISERE)
    with pytest.raises(ValueError, match=r"change of the rules.*initial_policy.*transfer:"):
        resume(run, {"total_timesteps": 16})
    for player in (run, "search:2:run", model):
        with pytest.raises(ValueError, match=r"(?s)rules.*transfer:"):
            pe.make_bot(player, pe.load("nim"))
    with pytest.raises(ValueError, match=r"edit of the rules.*force_reset"):
        TD.load("model.zip")
    assert TD.load("model.zip", force_reset=True).game == pe.load("nim")
    assert pe.evaluate("transfer:run", "nim", games=2).games == 2
    assert train(SMALL | {"game": "nim", "initial_policy": "run"}, "next", quiet=True).exists()
    define(NIM, ("def observe", "# As it was.\ndef observe"))
    assert resume(run, {"total_timesteps": 16}, quiet=True) == run


def test_a_policy_is_refused_once_its_networks_code_is_edited(define):
    define(NETWORK)
    config = SMALL | {"game": "snowman", "td": {"n_steps": 4, "network": "edited"}}
    run = train(config, "run", quiet=True)
    pe.tournament(["transfer:run", "random"], "snowman", 2, out="event")
    define(NETWORK, NEGATED)
    for attempt in (lambda: pe.make_bot(run, "snowman"), lambda: resume(run)):
        with pytest.raises(ValueError, match="network edited"):
            attempt()
    with pytest.raises(ValueError, match="change of 'transfer:run'"):
        pe.tournament(["transfer:run", "random"], "snowman", 2, out="event")


def test_a_run_is_refused_once_a_saved_opponent_is_replaced(define):
    rival = untrained_policy(pe.load("snowman"), Path("rival.safetensors"))
    run = train(SMALL | {"game": "snowman"}, "run", {"evaluation.against": [rival]}, quiet=True)
    untrained_policy(pe.load("snowman"), rival, seed=1)
    with pytest.raises(ValueError, match="change of the player rival"):
        resume(run)


@pytest.mark.parametrize(
    "words", ["sweep sweep.json", "benchmark config.json --games nim --seeds 1 --steps 500"]
)
def test_a_sweep_or_a_benchmark_does_not_print_its_old_result(define, monkeypatch, capsys, words):
    config = SMALL | {"game": "nim"}
    Path("config.json").write_text(json.dumps(config))
    Path("sweep.json").write_text(json.dumps({"config": config, "seeds": [0]}))
    command = monkeypatch, capsys, *words.split(), "--out", "out", "--workers", 1
    define(NIM)
    assert run_here(*command)[1] is None and run_here(*command)[1] is None
    define(NIM, MISERE)
    said, error = run_here(*command)
    assert "change of the rules" in error and "%" not in said


class Weighted:
    def __init__(self, weights, held=None):
        self.weights, self.held = weights, held

    def reset(self, seed):
        self.rng, self.seed = np.random.default_rng(seed), seed

    def act_batch(self, positions):
        return (positions.action_mask() * self.weights * SIGN).argmax(axis=1)


SIGN = 1
RISING = np.arange(1, 4)


def test_a_bots_fingerprint_follows_its_weights_arguments_and_globals(monkeypatch, tmp_path):
    import torch

    game, file = pe.load("snowman"), tmp_path / "weights"
    file.write_text("first")
    network = torch.nn.Linear(2, 2)

    def of(held):
        return bot_fingerprint(Weighted(RISING, held))

    held = [None, 1, "a", {"b": {1}}, file, network, game, pe.make_bot("mcts:2", game)]
    before = list(map(of, held))
    assert None not in before and len(set(before)) == len(held)
    assert of(pe.make_bot("mcts:2", game, seed=5)) == before[-1] != of(pe.make_bot("mcts:3", game))
    assert of(shutil.copy(file, tmp_path / "moved")) == of(file) and of(network.eval()) == before[5]
    file.write_text("other"), network.bias.data.add_(1)
    assert of(file) not in before and of(network) not in before
    monkeypatch.setitem(globals(), "SIGN", 2)
    assert of(None) not in before


@pytest.fixture
def played(monkeypatch):
    pairs, play = [], Match.play
    monkeypatch.setattr(Match, "play", lambda m, some: pairs.append(m.names) or play(m, some))
    return pairs


def test_a_tournament_is_refused_once_a_bots_weights_change(tmp_path, played):
    bot = Weighted(RISING)
    for _ in range(2):
        pe.tournament({"mine": bot, "random": "random"}, "snowman", 2, out=tmp_path)
    assert len(played) == 1
    bot.weights = RISING[::-1]
    with pytest.raises(ValueError, match="change of 'mine'"):
        pe.tournament({"mine": bot, "random": "random"}, "snowman", 2, out=tmp_path)


def test_a_bot_that_cannot_be_fingerprinted_is_played_afresh(tmp_path, played):
    players = {"mine": Weighted(RISING, threading.Lock()), "a": "random", "b": "heuristic"}
    for _ in range(2):
        pe.tournament(players, "snowman", 2, out=tmp_path)
    assert played[3:] == [("mine", "a"), ("mine", "b")]
