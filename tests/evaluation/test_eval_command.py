import csv
import io
import json
import subprocess
import sys

import pytest

import pyramid_envs as pe
from pyramid_envs.cli.arguments import parse_options
from tests.evaluation.support import untrained_policy

SNOWMAN = "--game", "snowman", "--option", "circuit_length=8", "--games", 8


def test_a_run_folder_is_all_that_eval_needs(cli, tmp_path):
    game = pe.load("freeze_tag", num_players=3)
    untrained_policy(game, tmp_path / "run" / "policy.safetensors")
    shown, error = cli("eval", "run", "--games", 20, "--json", "new/r.json", "--save-games", "kept")
    report = json.loads((tmp_path / "new/r.json").read_text())
    expected = pe.evaluate("run", game, "random", 20)
    assert error is None
    assert (report["format_version"], report["options"]) == (1, game.options)
    assert [result["against"] for result in report["results"]] == ["random", "heuristic"]
    assert report["results"][0]["interval"] == list(expected.interval)
    assert f"{expected.win_rate:.1%}" in shown and "33.3%" in shown
    assert len(list(tmp_path.glob("kept/*/*.json"))) == 42


def test_a_solvable_game_reports_chance_given_away_unless_told_not_to(cli):
    assert "given away" in cli("eval", "random", *SNOWMAN)[0]
    report = json.loads(cli("eval", "random", *SNOWMAN, "--no-solve", "--json", "-")[0])
    assert report["results"][0]["given_away"] is None


def test_own_bots_play_on_either_side(cli):
    printed, _ = cli("eval", "own_bots:First", "--against", "own_bots:Last", *SNOWMAN, "--csv", "-")
    (row,) = csv.DictReader(io.StringIO(printed))
    assert (row["player"], row["against"], row["games"]) == ("First", "Last", "8")


def test_a_lineup_is_one_match_and_its_files_say_who_sat_where(cli, tmp_path):
    three = *SNOWMAN, "--option", "num_players=3"
    lineup = "--lineup", "own_bots:Batched", "--lineup", "random"
    printed, _ = cli("eval", "heuristic", *three, *lineup, "--csv", "-", "--json", "r.json")
    (row,) = csv.DictReader(io.StringIO(printed))
    (result,) = json.loads((tmp_path / "r.json").read_text())["results"]
    assert json.loads(row["lineup"]) == result["lineup"] == ["Batched", "random"]
    assert result["by_seat"][1]["players"] == ["random", "heuristic", "Batched"]
    assert "one bot for each other seat" in cli("eval", "heuristic", *SNOWMAN, *lineup)[1]
    assert "not both" in cli("eval", "heuristic", *three, *lineup, "--against", "random")[1]


def test_names_stay_text(cli, tmp_path):
    name = "=[bold]x\x1b"
    untrained_policy(pe.load("freeze_tag"), tmp_path / name)
    shown, _ = cli("eval", name, "--against", name, "--games", 2, "--csv", "r.csv")
    (row,) = csv.DictReader((tmp_path / "r.csv").read_text().splitlines())
    assert shown.count("=[bold]x?") == 4
    assert row["player"] == "'=[bold]x?"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["random"], "--game"),
        (["runs/missing"], "there is no run or policy file at runs/missing"),
        (["heuristc", *SNOWMAN], "did you mean 'heuristic'"),
        (["random", "--against", "optimal", "--game", "freeze_tag"], "no exact solver"),
        (["nowhere:Bot", *SNOWMAN], "No module named 'nowhere'"),
        (["own_bots:Missing", *SNOWMAN], "no attribute 'Missing'"),
        (["os:getcwd", *SNOWMAN], "no act"),
        (["own_bots:Broken", *SNOWMAN], '"moves": ['),
        (["own_bots.py"], "not a usable policy"),
        (["p.safetensors", "--game", "snowman"], "is for game='freeze_tag'"),
        (["p.safetensors", "--option", "num_players=3"], "is for num_players=2"),
        (["p.safetensors", "--json", "p.safetensors"], "cannot write"),
        (["p.safetensors", "--json", "."], "cannot write"),
        (["run", "--csv", "run/policy.safetensors"], "cannot write"),
        (["run", "--save-games", "p.safetensors"], "p.safetensors is a file"),
    ],
)
def test_a_mistake_gets_a_message(cli, tmp_path, words, cause):
    untrained_policy(pe.load("freeze_tag"), tmp_path / "p.safetensors")
    untrained_policy(pe.load("freeze_tag"), tmp_path / "run/policy.safetensors")
    assert cause in cli("eval", *words)[1]


@pytest.mark.parametrize("flag", ["--json", "--csv"])
def test_results_in_a_run_folder_replace_only_earlier_results(cli, tmp_path, flag):
    untrained_policy(pe.load("freeze_tag"), tmp_path / "run/policy.safetensors")
    (tmp_path / "run/progress.csv").write_text("format_version,time/total_timesteps")
    words = "eval", "run", "--against", "random", flag
    assert "it is the log of a run" in cli(*words, "run/progress.csv")[1]
    assert (tmp_path / "run/progress.csv").read_text() == "format_version,time/total_timesteps"
    for games in ("2", "778"):
        cli(*words, "run/results", "--games", games)
    assert "778" in (tmp_path / "run/results").read_text()


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("3", 3),
        ("1e3", 1000),
        ("1_000", 1000),
        ("True", True),
        (" piggyback", "piggyback"),
        ("'basic'", "basic"),
        ("3, 9", [3, 9]),
        ("'3,9'", [3, 9]),
        ("[3]", [3]),
        ("[]", []),
        ('["suns", moons]', ["suns", "moons"]),
    ],
)
def test_options_read_as_people_type_them(text, value):
    assert repr(parse_options([f"key={text}"])) == repr({"key": value})


@pytest.mark.parametrize(
    ("pairs", "cause"),
    [
        (["key"], "KEY=VALUE"),
        (["key="], "KEY=VALUE"),
        (["key=[1"], "not valid YAML"),
        (["key=2.000"], "--option 'key=2.000': 2.000 may mean 2000 or 2"),
        (["key=2,000"], "2,000 may mean 2000, or 2 and 0"),
        (["key=1", "key=2"], "twice"),
        (["key=" + "[" * 1500], "limit"),
    ],
)
def test_unreadable_options_are_refused(pairs, cause):
    with pytest.raises(ValueError, match=cause):
        parse_options(pairs)


def test_eval_and_tournament_need_only_the_base_install(tmp_path):
    untrained_policy(pe.load("freeze_tag"), tmp_path / "p")
    script = """
import sys
extras = "torch scipy matplotlib pandas ray PIL pyramid_training"
sys.modules.update(dict.fromkeys(extras.split()))
from pyramid_envs.cli import app, main
app("eval p --games 2".split(), standalone_mode=False)
app("tournament p random --games 2 --workers 1 --out t".split(), standalone_mode=False)
sys.argv[1:] = "tournament p random --ray auto".split()
main()
"""
    ran = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert "needs the 'ray' extra" in ran.stderr.splitlines()[-1], ran.stderr
    assert (tmp_path / "t" / "heat_map.svg").exists()
