"""However a run is stopped, it resumes to the weights of one left alone."""

import errno
import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
from unittest.mock import Mock

import numpy as np
import pytest

from pyramid_envs.cli import main
from pyramid_envs.engine.internals import compiled_game
from pyramid_envs.io.checksummed import read_checksummed, write_checksummed
from pyramid_training import load_config, resume, train
from pyramid_training.runs.folder import FolderInUse
from pyramid_training.sb3.fast_ppo import FastMaskablePPO
from tests.training.support import ROLLOUT, TINY, command, hold_open, outcome, weights

pytestmark = pytest.mark.usefixtures("no_pictures")

HANGS_IN_A_WRITE = """
import pathlib, sys
from pyramid_training import train

def write_bytes(path, content, usual=pathlib.Path.write_bytes):
    if path.suffix == ".state" and list(path.parent.glob("step_*256.state")):
        usual(path, content[:1000])
        print("writing", flush=True)
        sys.stdin.read()
    usual(path, content)

pathlib.Path.write_bytes = write_bytes
train(*sys.argv[1:], quiet=True)
"""


def files(run):
    return {path: path.read_bytes() for path in run.rglob("[!.]*") if path.is_file()}


def newest_state(run):
    return max(run.glob("checkpoints/*.state"))


def test_a_process_killed_in_a_write_holds_no_lock_and_resumes_exactly(finished, tmp_path):
    arguments = [sys.executable, "-c", HANGS_IN_A_WRITE, finished / "config.yaml", tmp_path]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline().strip() == b"writing"
            with pytest.raises(FolderInUse, match="another process is training in"):
                resume(tmp_path)
        finally:
            process.kill()
    assert list(tmp_path.rglob("*.draft*"))
    assert outcome(resume(tmp_path, quiet=True)) == outcome(finished)
    assert not list(tmp_path.rglob("*.draft*"))


def test_the_folder_as_it_stands_during_any_write_resumes_exactly(finished, tmp_path, monkeypatch):
    moments = []

    def copy_the_folder(_descriptor):
        moments.append(shutil.copytree(tmp_path / "run", tmp_path / str(len(moments))))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", copy_the_folder)
        train(TINY, tmp_path / "run", quiet=True)
    assert len(moments) > 15 and not (moments[0] / "config.yaml").exists()
    assert outcome(train(TINY, moments[0], quiet=True)) == outcome(finished)
    for moment in moments[1:]:
        assert outcome(resume(moment, quiet=True)) == outcome(finished), moment


def test_the_command_to_resume_imports_what_this_one_did(finished, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])
    words = ["--import", "json", "train", str(finished / "config.yaml"), "--out", str(finished)]
    monkeypatch.setattr(sys, "argv", ["pyramid-envs", *words])
    with pytest.raises(
        SystemExit, match="carry on with: pyramid-envs --import json train --resume"
    ):
        main()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_and_says_how_to_resume(number, finished, tmp_path, monkeypatch, capsys):
    update, handler = FastMaskablePPO.train, signal.getsignal(number)
    with monkeypatch.context() as patch:
        patch.setattr(
            FastMaskablePPO, "train", lambda model: (signal.raise_signal(number), update(model))
        )
        arguments = "--out", tmp_path, "--set", "checkpoint_every=1e6"
        assert command(patch, finished / "config.yaml", *arguments) == 128 + number
    said = capsys.readouterr().err
    assert f"Saved at step 192. Carry on with: pyramid-envs train --resume {tmp_path}" in said
    assert signal.getsignal(number) == handler
    assert command(monkeypatch, "--resume", tmp_path) == 0
    assert "from step 192" in capsys.readouterr().err
    assert outcome(tmp_path) == outcome(finished)


def test_an_extended_run_with_constant_schedules_equals_a_longer_one(tmp_path):
    constant, longer = {"ppo.learning_rate": 1e-3}, {"total_timesteps": 9 * ROLLOUT}
    short = train(TINY, tmp_path / "short", constant, quiet=True)
    long = train(TINY, tmp_path / "long", constant | longer, quiet=True)
    assert weights(short) != weights(long)
    assert weights(resume(short, longer, quiet=True)) == weights(long)
    assert "total_timesteps: 576" in (short / "config.yaml").read_text()


def test_resuming_a_finished_run_changes_nothing(finished, copied, capsys):
    assert outcome(train(TINY, copied, resume=True)) == outcome(finished)
    assert "This run is finished" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"options.num_players": 3}, "has options.num_players=2, not 3"),
        ({"ppo.gamma": 0.5}, "has ppo.gamma=0.995, not 0.5"),
        ({"total_timesteps": 10}, "has already taken 384 steps"),
        ({"device": "cuda:99"}, "this machine has no cuda:99"),
    ],
)
def test_a_resume_that_cannot_work_is_refused_and_harms_nothing(copied, change, message):
    before = files(copied)
    with pytest.raises(ValueError, match=message):
        resume(copied, change)
    assert files(copied) == before


def test_an_edited_config_is_noticed(copied):
    config = copied / "config.yaml"
    config.write_text(config.read_text().replace("seed: 0", "seed: 1"))
    with pytest.raises(ValueError, match="has seed=0, not 1"):
        resume(copied)


def test_a_folder_in_use_for_anything_is_never_overwritten(copied):
    before = files(copied)
    for out, message in [
        (copied, "already holds a run"),
        (copied / "checkpoints", "is not empty"),
        (copied / "model.zip", "is a file"),
    ]:
        with pytest.raises(ValueError, match=message):
            train(TINY, out)
    with pytest.raises(ValueError, match="is not a run folder"):
        resume(copied / "checkpoints")
    assert files(copied) == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"device": "cuda:99"}, "no cuda:99"),
        ({"game": "snowman", "options.max_decisions": 1}, "raise max_decisions"),
    ],
)
def test_a_run_that_cannot_begin_leaves_its_folder_free(finished, tmp_path, change, message):
    with pytest.raises(ValueError, match=message):
        train(TINY, tmp_path, change)
    assert weights(train(TINY, tmp_path, quiet=True)) == weights(finished)


DAMAGE = {
    "empty": lambda content: b"",
    "cut off": lambda content: content[: len(content) // 2],
    "a flipped bit": lambda content: content[:-99] + bytes([content[-99] ^ 1]) + content[-98:],
    "another header": lambda content: content.replace(b'steps\\": 384', b'steps\\": 320'),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_checkpoint_is_named_and_the_one_before_resumes(damage, finished, copied, capsys):
    path = newest_state(copied)
    path.write_bytes(damage(path.read_bytes()))
    assert outcome(resume(copied)) == outcome(finished)
    said = capsys.readouterr().err
    assert f"{path} is damaged" in said and "from step 320" in said


def test_with_every_checkpoint_damaged_nothing_is_thrown_away(copied):
    for path in copied.glob("checkpoints/*.state"):
        path.write_bytes(b"spoilt")
    before = files(copied)
    with pytest.raises(ValueError, match=r"is damaged .* there is no earlier checkpoint"):
        resume(copied)
    assert files(copied) == before


@pytest.mark.parametrize("ended", [True, False])
@pytest.mark.parametrize("whole_folder", [True, False])
def test_a_run_whose_checkpoints_were_deleted_is_not_trained_over(copied, ended, whole_folder):
    for path in copied.glob("checkpoints/*.state"):
        path.unlink()
    if whole_folder:
        shutil.rmtree(copied / "checkpoints")
    if not ended:
        (copied / "policy.safetensors").unlink()
    before = files(copied)
    with pytest.raises(ValueError, match=r"has lost the \.state files.*initial_policy"):
        resume(copied)
    assert files(copied) == before


def test_a_checkpoint_from_a_newer_release_is_refused(copied):
    path = newest_state(copied)
    write_checksummed(path, read_checksummed(path) | {"format_version": 2})
    with pytest.raises(ValueError, match=r"format_version is 2.*a newer pyramid-envs"):
        resume(copied)


@pytest.mark.parametrize("where", ["games", "definition"], ids=["today", "release 0.1"])
def test_a_checkpoint_whose_positions_are_laid_out_otherwise_resumes(where, finished, copied):
    newest_state(copied).unlink()
    path, today = newest_state(copied), compiled_game(load_config(TINY).load_game()).layout
    state = read_checksummed(path)
    fields = [("a_cache", "i8", 3), *((name, today[name]) for name in reversed(today.names))]
    positions = state["games"]["positions"].view(today)
    other = np.ones(len(positions), np.dtype((np.record, np.dtype(fields, align=True))))
    for name in today.names:
        other[name] = positions[name]
    del state["games"]["layout"]
    state["games"]["positions"] = other.view(np.uint8, np.ndarray)
    state[where]["layout" if where == "games" else "position layout"] = str(other.dtype)
    write_checksummed(path, state)
    assert outcome(resume(copied, quiet=True)) == outcome(finished)


def test_a_full_disk_is_explained_and_the_run_resumes(finished, tmp_path, monkeypatch):
    writes = itertools.count()

    def fsync(_descriptor):
        if next(writes) > 10:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        message = command(patch, finished / "config.yaml", "--out", tmp_path)
    assert "No space left on device" in message and f"--resume {tmp_path}" in message
    assert read_checksummed(newest_state(tmp_path))["model"]["steps"] > 0
    assert outcome(resume(tmp_path, quiet=True)) == outcome(finished)


@pytest.mark.parametrize("log", ["progress.csv", "versions.json"])
@pytest.mark.parametrize("after", [0, 3])
def test_a_log_that_cannot_be_written_costs_nothing(log, after, finished, tmp_path, capsys):
    with pytest.MonkeyPatch.context() as patch:
        hold_open(patch, log, after * (log != "versions.json"))
        train(TINY, tmp_path, quiet=True)
    assert capsys.readouterr().err.count("Permission denied; training goes on") == 1
    assert weights(tmp_path) == weights(finished)
    assert outcome(resume(tmp_path, quiet=True)) == outcome(finished)


def test_events_that_cannot_be_written_cost_nothing(finished, tmp_path, capsys, monkeypatch):
    full = Mock(side_effect=OSError("No space left on device"))
    monkeypatch.setattr("pyramid_training.runs.history.SummaryWriter.add_scalar", full)
    assert outcome(train(TINY, tmp_path, quiet=True)) == outcome(finished)
    assert capsys.readouterr().err.count("No space left on device; training goes on") == 1


def test_a_log_catches_up_once_it_can_be_written(finished, tmp_path, monkeypatch):
    hold_open(monkeypatch, "progress.csv", after=2, until=5)
    assert outcome(train(TINY, tmp_path, quiet=True)) == outcome(finished)


def test_a_picture_or_a_screen_that_cannot_be_written_costs_nothing(finished, tmp_path):
    broken = Mock(side_effect=BrokenPipeError)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pyramid_training.runs.trainer.draw_learning_curve", broken)
        patch.setattr("sys.stderr", Mock(["write", "flush"], write=broken, flush=broken))
        train(TINY, tmp_path)
    assert broken.call_count > 5 and outcome(tmp_path) == outcome(finished)


def test_a_folder_from_a_newer_release_is_refused_and_unharmed(copied):
    (copied / "versions.json").write_text('{"format_version": 2}')
    before = files(copied)
    with pytest.raises(ValueError, match=r"versions\.json: format_version is 2.*a newer"):
        resume(copied)
    assert files(copied) == before


@pytest.mark.parametrize("content", ["", "[]", '{"format_version": "one", "starts": []}'])
def test_a_damaged_list_of_versions_is_named_and_begun_anew(content, copied, capsys):
    (copied / "versions.json").write_text(content)
    resume(copied, quiet=True)
    assert "versions.json is damaged" in capsys.readouterr().err
    assert len(json.loads((copied / "versions.json").read_text())["starts"]) == 1


@pytest.mark.parametrize("damage", ["missing", "empty", "cut off", "a flipped bit"])
def test_a_lost_best_policy_is_named_and_restored(damage, finished, copied, capsys):
    best = copied / "best.safetensors"
    best.write_bytes(DAMAGE[damage](best.read_bytes())) if damage in DAMAGE else best.unlink()
    assert outcome(resume(copied, quiet=True)) == outcome(finished)
    said = capsys.readouterr().err
    assert "best.safetensors" in said and "restored from the checkpoint" in said


def test_a_lost_best_policy_of_which_there_is_no_copy_is_chosen_afresh(copied, capsys):
    state = read_checksummed(newest_state(copied))
    del state["best_policy"]
    write_checksummed(newest_state(copied), state | {"best_return": 1.0})
    (copied / "best.safetensors").unlink()
    resume(copied, quiet=True)
    assert "chosen afresh" in capsys.readouterr().err
    assert weights(copied, "best.safetensors") == weights(copied)
