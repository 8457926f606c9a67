"""The sweep and tournament of release 0.1 carry on. Add to tests/stored; never change it."""

import json
import shutil
from pathlib import Path

import pytest

import pyramid_envs as pe
from pyramid_envs.evaluation.matches.match import Match
from pyramid_envs.io.checksummed import read_checksummed, write_checksummed
from pyramid_training import resume
from pyramid_training.runs.metrics import STEPS, read_progress
from tests.evaluation.support import run_here, small_snowman
from tests.release.support import STORED

RUN = Path("sweep/setting_1/seed_0")
TOURNAMENT = "tournament random mcts:2 --game snowman --option circuit_length=8 --games 16".split()
TOURNAMENT += ["--option", "version=0"]


@pytest.fixture(autouse=True)
def after_an_upgrade(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED / "0.1", tmp_path / "stored"))
    monkeypatch.setattr("pyramid_envs.io.results_files.version", lambda package: "99.0")


def test_an_interrupted_tournament_carries_on_in_its_usual_folder(monkeypatch, capsys):
    played, play = [], Match.play
    monkeypatch.setattr(Match, "play", lambda m, groups: played.append(groups) or play(m, groups))
    assert run_here(monkeypatch, capsys, *TOURNAMENT, "--workers", 1)[1] is None
    assert played == [range(4, 8)]


def test_a_tournament_in_a_newer_format_is_refused(monkeypatch, capsys):
    (manifest,) = Path().glob("tournaments/*/tournament.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    assert (
        "a newer pyramid-envs"
        in run_here(monkeypatch, capsys, *TOURNAMENT, "--out", manifest.parent)[1]
    )


def test_a_sweep_and_its_run_are_extended(monkeypatch, capsys):
    before, file = read_progress(RUN / "progress.csv"), Path("sweep.yaml")
    file.write_text(file.read_text() + "set: {total_timesteps: 48}\n")
    assert run_here(monkeypatch, capsys, "sweep", file, "--out", "sweep")[1] is None
    after = read_progress(RUN / "progress.csv")
    assert after[STEPS] == [*before[STEPS], 48]
    assert after["time/time_elapsed"][:-1] == before["time/time_elapsed"]
    assert (RUN / "progress.csv").read_text().startswith("format_version,")


def test_a_key_that_a_checkpoint_predates_counts_as_its_default():
    (path,) = RUN.glob("checkpoints/*.state")
    state = read_checksummed(path)
    del state["definition"]["ppo.vf_coef"]
    write_checksummed(path, state)
    with pytest.raises(ValueError, match=r"has ppo\.vf_coef=0\.5, not 1\.0"):
        resume(RUN, {"ppo.vf_coef": 1})
    assert resume(RUN, quiet=True) == RUN


def test_a_policy_plays():
    result = pe.evaluate(RUN, small_snowman(variant="piggyback", version=0), games=2)
    assert (result.games, result.truncated) == (2, 0)
