"""The wrong file given as an input, and an output that would cost a file."""

import shutil
from pathlib import Path

import pytest

import pyramid_envs as pe
from pyramid_envs.evaluation.matches.match import Match
from pyramid_envs.nn.policy_file import load_policy
from pyramid_training import load_config, resume, train
from tests.evaluation.support import small_snowman, untrained_policy

STORED = Path(__file__).parents[1] / "stored" / "0.1"
EVAL = "eval random --game snowman --against random --games 2 --no-solve".split()


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture
def ours(tmp_path):
    """A folder with a file of every kind but results."""
    folder = shutil.copytree(STORED / "runs/snowman", tmp_path / "ours/run").parent
    shutil.copy(STORED / "model.zip", folder)
    shutil.copy(STORED / "sweep.yaml", folder / "sweep")
    untrained_policy(small_snowman(), folder / "policy")
    (folder / "damaged.safetensors").write_bytes(b"\0" * 100)
    untrained_policy(small_snowman(), folder / "run/policy.safetensors")
    (folder / "run/notes.txt").write_text("The first good one.")
    small_snowman().new_state().save(record := folder / "game.json")
    (folder / "notepad.json").write_bytes(record.read_text().encode("utf-16"))
    pe.tournament({"a": "random", "b": "random"}, "snowman", 2, out=folder / "tournament")
    return folder


def test_results_replace_no_file_of_another_kind(cli, ours):
    before = {file: content for file, content in contents(ours).items() if content}
    for file in [*before, "own_bots.py"]:
        assert "cannot write" in cli(*EVAL, "--json", file)[1], file
    assert before.items() <= contents(ours).items()


def test_results_replace_results_and_may_go_in_a_run_folder(cli, ours):
    for flag in ("--json", "--json", "--csv", "--csv"):
        assert cli(*EVAL, flag, ours / "run/results")[1] is None
    assert (ours / "run/results").read_text().startswith("format_version,")


@pytest.mark.parametrize(
    "words",
    [
        ["--json", "own_bots.py/results.json"],
        ["--csv", "x" * 300],
        ["--json", "games", "--save-games", "games"],
        ["--json", "same", "--csv", "same"],
        pytest.param(["--json", "/proc/results.json"], id="a folder that takes no files"),
    ],
)
def test_an_output_that_cannot_be_written_is_reported_before_the_work(cli, monkeypatch, words):
    monkeypatch.setattr(Match, "play", lambda *_: pytest.fail("the games began"))
    assert Path(words[1]).parts[0] in cli(*EVAL, *words)[1]


@pytest.mark.parametrize(
    ("read", "name", "message"),
    [
        (load_policy, "model.zip", "a stable-baselines3 model, not a policy file; load it with"),
        (load_policy, "run/checkpoints/step_000000000288.state", ".safetensors file beside it"),
        (load_policy, "run/config.yaml", "a training config, not a policy file"),
        (load_policy, "notepad.json", "a game record, not a policy file"),
        (pe.load_record, "policy", "a policy file, not a game record"),
        (pe.load_record, "tournament/results.json", "part of a tournament"),
        (load_config, "sweep", "a sweep file, not a training config; run it with"),
        (load_config, "game.json", "a game record, not a training config"),
        (load_config, "model.zip", "a stable-baselines3 model, not a training config"),
    ],
)
def test_the_wrong_file_is_called_what_it_is(ours, read, name, message):
    with pytest.raises(ValueError, match=message):
        read(ours / name)


@pytest.mark.parametrize("value", [None, 3, b"game.json", ["game.json"]])
def test_what_is_no_path_is_refused(value):
    for call in (pe.load_record, load_policy, load_config, small_snowman().new_state().save):
        with pytest.raises(ValueError, match="a path must be"):
            call(value)


def test_a_folder_that_is_no_path_is_refused():
    with pytest.raises(ValueError, match="a path must be"):
        pe.evaluate("random", "snowman", save_games=True)
    with pytest.raises(ValueError, match="a path must be"):
        pe.tournament(["random", "heuristic"], "snowman", out=3)


def test_an_output_replaces_only_what_we_wrote_and_nobody_edited(cli):
    Path("notes.txt").write_text("Mine.")
    assert cli(*EVAL, "--json", "results.json")[1] is None
    Path("results.json").write_text(edited := Path("results.json").read_text() + " ")
    for name, content in {"notes.txt": "Mine.", "results.json": edited}.items():
        assert "Move or delete it" in cli(*EVAL, "--json", name)[1]
        assert Path(name).read_text() == content


def test_a_tournament_does_not_replace_an_edited_result(tmp_path):
    def play():
        pe.tournament({"a": "random", "b": "random"}, "snowman", 2, out=tmp_path)

    play(), play()
    (tmp_path / "ratings.csv").write_text("With my notes.")
    with pytest.raises(ValueError, match=r"ratings\.csv: it was edited"):
        play()
    (tmp_path / "ratings.csv").unlink()
    play()
    assert (tmp_path / "ratings.csv").read_text().startswith("format_version")


def test_a_report_leaves_a_users_files_alone(cli):
    report = "report", STORED.parent / "0.3/sweep", "--no-score", "--out", "paper"
    assert cli(*report)[1] is None
    for name in ("iqm.png", "profiles.pdf"):
        Path("paper", name).write_text("Mine.")
    assert cli(*report)[1] is None
    for name in ("win_rates_by_decisions.pdf", "report.md"):
        Path("paper", name).write_text("Edited.")
        before = contents(Path("paper"))
        assert f"{name}: it was edited" in cli(*report)[1]
        assert contents(Path("paper")) == before
    assert Path("paper/iqm.png").read_text() == Path("paper/profiles.pdf").read_text() == "Mine."


def test_a_resumed_run_keeps_what_was_edited_and_nothing_else(tmp_path):
    config = {"game": "snowman", "total_timesteps": 8, "num_envs": 2, "ppo": {"n_steps": 4}}
    run = train(config | {"evaluation": {"against": []}}, tmp_path, quiet=True)
    resume(run, {"total_timesteps": 16}, quiet=True)
    assert not (run / "kept").exists()
    mine = [
        "model.zip",
        "progress.csv",
        "learning_curve.png",
        "tensorboard/events.out.tfevents.1.me",
    ]
    for name in mine:
        (run / name).write_text(name)
    resume(run, {"total_timesteps": 24}, quiet=True)
    assert {file.read_text() for file in run.glob("kept/*")} == {*mine[:3]}
    assert (run / mine[3]).exists()
