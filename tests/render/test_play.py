import json
import re
from pathlib import Path

import pytest

import pyramid_envs as pe
from pyramid_envs.engine.record_format import save_record
from pyramid_envs.engine.records import read_record
from tests.support import replayed

OWN_BOTS = """
class First:
    def act(self, state):
        return state.legal_actions()[0]

class Broken:
    def act(self, state):
        raise KeyError("oops")
"""


@pytest.fixture
def opening(command):
    """A saved game of Freeze Tag, in which a person is to move."""
    state = replayed(pe.load("freeze_tag"), ["roll s"])
    save_record("opening.json", state, ["human", "random"])
    return state


def go_on(command, typed, arguments=""):
    Path("out.json").unlink(missing_ok=True)
    printed = command(f"play --continue opening.json --save out.json --seed 0 {arguments}", typed)
    return printed, pe.load_record("out.json").history


@pytest.mark.parametrize("name", pe.list_games())
def test_a_person_plays_a_whole_game(command, name):
    options = "--option max_decisions=200 --seed 0"
    printed = command(f"play {name} --against random {options} --save game.json", ["1"] * 200)
    state, players = read_record("game.json")
    assert state.is_over
    assert players == ["human", "random"]
    assert printed.count("p0> ") > 5
    assert str(state) in printed


@pytest.mark.parametrize("name", pe.list_games())
def test_bots_play_alone_and_a_seed_repeats_the_game(command, name):
    line = f"play {name} --watch --option max_decisions=30 --save game.json --seed"
    printed = []
    for seed in (1, 0, 0):
        Path("game.json").unlink(missing_ok=True)
        printed.append(command(f"{line} {seed}"))
    assert printed[0] != printed[1] == printed[2]
    state = pe.load_record("game.json")
    assert state.is_over
    assert str(replayed(state.game, state.history[:-1])) in printed[2]


def test_moves_are_typed_by_number_or_name_in_any_case(command, opening):
    printed, history = go_on(command, ["3"])
    assert re.findall(r"\d\) (\S+)", printed)[:4] == opening.legal_moves()
    assert history[1] == opening.legal_moves()[2] == "b1-b2"
    assert go_on(command, ["  B1-b2 \r"])[1] == history


def test_a_typo_never_ends_the_game(command, opening):
    typos = ["b1b2", "0", "99", "-1", "1.5", "²", "9" * 5000, "", "undo", "[/red]", "help", "board"]
    typos += ["save nowhere/x.json", "save .", "save a\0b", "save ~nobody-at-all/x"]
    printed, history = go_on(command, "\n".join(typos).encode() + b"\n\xff\xfe\nb1-a1\n")
    assert "Did you mean b1-b2?" in printed
    assert "no move to undo" in printed
    assert history[1] == "b1-a1"


def test_a_hint_is_the_advisers_move_and_is_not_played(command, opening):
    Path("own_bots.py").write_text(OWN_BOTS)
    printed, history = go_on(command, ["HINT", "quit", "1"], "--hint own_bots:First")
    assert f"Hint: {opening.legal_moves()[0]}" in printed
    assert history == opening.history


def test_undo_takes_back_the_bots_replies_too_and_keeps_the_dice(command, opening):
    assert go_on(command, ["1", "1", "undo", "undo"])[1] == opening.history
    assert go_on(command, ["1", "undo", "2"])[1][2] == go_on(command, ["1"])[1][2]


def test_save_and_continue(command):
    Path("freeze_tag.json").write_text("mine")
    command("play freeze_tag --against random --seat 1 --seed 0", ["1", "save", 'Save "My Game"'])
    assert Path("freeze_tag.json").read_text() == "mine"
    saved = pe.load_record("My Game").history
    printed = command("play --continue freeze_tag-2.json", ["1", "save"])
    assert "p0 is random, p1 is human" in printed
    longer = pe.load_record("freeze_tag-2.json").history
    assert longer[: len(saved)] == saved != longer


@pytest.mark.parametrize(
    ("arguments", "players"),
    [
        ("", "human heuristic"),
        ("--seat 0 --seat 1", "human human"),
        ("--seat 2", "heuristic heuristic human"),
        ("--against random --option num_players=3", "human random random"),
        ("--seat 1 --seat 3 --against random --against mcts:2", "random human mcts:2 human"),
        ("--watch --against random --against heuristic", "random heuristic"),
    ],
)
def test_seating(command, arguments, players):
    command(f"play snowman {arguments} --option max_decisions=1 --save game.json")
    assert read_record("game.json").players == players.split()


def test_a_game_replaces_no_file_but_its_own_record(command, opening):
    before = Path("opening.json").read_bytes()
    assert "exists" in command("play freeze_tag --save opening.json", fails=True)
    typed = ["save opening.json", "save a.json", "save b.json", "1", "save a.json"]
    assert command("play freeze_tag --seed 0", typed).count("is not this game's record") == 1
    assert Path("opening.json").read_bytes() == before
    assert len(pe.load_record("a.json").history) > len(pe.load_record("b.json").history)
    command("play --continue opening.json --save ./opening.json", ["b1-b2"])
    assert pe.load_record("opening.json").history[1] == "b1-b2"


def test_a_policy_supplies_the_game(command, policy_for):
    policy = policy_for(pe.load("freeze_tag", num_players=3))
    command("play --against policy.safetensors --save game.json", ["1"] * 3)
    assert pe.load_record("game.json").game == policy.game


def test_the_game_is_saved_when_a_bot_fails(command, opening):
    Path("own_bots.py").write_text(OWN_BOTS)
    line = "play --continue opening.json --against own_bots:Broken --save out.json"
    assert "oops" in command(line, ["b1-b2"], fails=True)
    assert pe.load_record("out.json").history[1] == "b1-b2"


def test_a_record_cannot_name_code_to_run(command, opening):
    Path("trap.py").write_text("open('sprung', 'w').close()")
    record = json.loads(Path("opening.json").read_text()) | {"players": ["human", "trap:Bot"]}
    Path("opening.json").write_text(json.dumps(record))
    assert "--against" in command("play --continue opening.json", fails=True)
    assert not Path("sprung").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "say which game"),
        ("--against runs/frist", "there is no run or policy file at runs/frist"),
        ("freeze_tog", "did you mean 'freeze_tag'"),
        ("freeze_tag --against heuristc", "did you mean 'heuristic'"),
        ("freeze_tag --seat 4", "--seat must be"),
        ("freeze_tag --seat -1", "--seat must be"),
        ("freeze_tag --watch --seat 0", "takes no --seat"),
        ("freeze_tag --option num_players=2 --against random --against random", "names 2"),
        ("freeze_tag --save nowhere/game.json", "cannot write"),
        ("snowman --continue opening.json", "is a game of freeze_tag"),
        ("--continue opening.json --option num_players=3", "keeps its options"),
    ],
)
def test_bad_arguments(command, opening, arguments, cause):
    assert cause in command(f"play {arguments}", fails=True)
