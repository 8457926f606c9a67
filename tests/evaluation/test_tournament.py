import json
import signal
import socket
from pathlib import Path
from xml.etree import ElementTree

import pytest
from filelock import FileLock

import pyramid_envs as pe
from pyramid_envs.evaluation.matches.match import Match
from tests.evaluation.support import finish, small_snowman, start, untrained_policy, wait_for

MORTAL = "tournament own_bots:Mortal random --game snowman --option circuit_length=8 --games 80"


class Counting:
    games = 0

    def reset(self, seed):
        self.games += 1

    def act(self, state):
        return state.legal_actions()[0]


@pytest.mark.parametrize("seats", [2, 3])
def test_each_cell_is_the_match_that_evaluate_plays(seats):
    game = pe.load("freeze_tag", num_players=seats)
    standings = pe.tournament(["random", "heuristic"], game, games=30, seed=5)
    best, worst = standings.ratings
    assert (best.player, worst.player) == ("heuristic", "random")
    assert best.interval[0] > 0 > worst.interval[1]
    cell, other = (
        standings.cross_table[p] for p in [("random", "heuristic"), ("heuristic", "random")]
    )
    assert cell == pe.evaluate("random", game, "heuristic", 30, 5)
    assert other.win_rate > 0.9


def test_with_two_seats_one_match_fills_both_cells():
    cells = pe.tournament({"a": "random", "b": "random"}, small_snowman(), games=100).cross_table
    ours, theirs = cells["a", "b"], cells["b", "a"]
    assert ours.wins + theirs.wins == 100
    assert ours.mean_return == -theirs.mean_return
    assert ours.by_seat[0].win_rate == pytest.approx(1 - theirs.by_seat[1].win_rate)


def test_truncated_games_are_reported_and_rated_as_draws():
    game = pe.load("freeze_tag", num_players=3, max_decisions=2)
    standings = pe.tournament(["random", "heuristic"], game, games=30)
    assert [cell.truncated for cell in standings.cross_table.values()] == [30, 30]
    assert [rating.rating for rating in standings.ratings] == pytest.approx([0, 0], abs=1e-3)


def test_an_interrupted_tournament_plays_only_what_is_missing_or_damaged(tmp_path, monkeypatch):
    def play(bot, out=tmp_path):
        return pe.tournament([bot, "random"], small_snowman(), games=40, out=out)

    def stopping(match, groups, play=Match.play):
        if groups.start == 12:
            raise KeyboardInterrupt
        return play(match, groups)

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(Match, "play", stopping)
        play(Counting())
    first = min(tmp_path.glob("batches/*"))
    first.write_bytes(first.read_bytes()[::-1])
    assert play(bot := Counting()) == play(Counting(), out=None)
    assert bot.games == 40 - 16


def test_a_folder_is_for_one_tournament_and_one_process(tmp_path):
    game, out = small_snowman(), tmp_path / "out"
    players = ["random", untrained_policy(game, tmp_path / "p")]
    pe.tournament(players, game, games=2, out=out)
    with pytest.raises(ValueError, match="seed was 0, and is now 1"):
        pe.tournament(players, game, games=2, seed=1, out=out)
    with FileLock(out / ".lock"), pytest.raises(ValueError, match="another process"):
        pe.tournament(players, game, games=2, out=out)
    with pytest.raises(ValueError, match="holds files, but no tournament"):
        pe.tournament(players, game, games=2, out=tmp_path)
    untrained_policy(game, tmp_path / "p", seed=1)
    with pytest.raises(ValueError, match="before a change of"):
        pe.tournament(players, game, games=2, out=out)


def test_the_heat_map_shows_each_rate_and_keeps_names_as_text(tmp_path):
    players = {"<script>&\0": "random", "b": "heuristic"}
    standings = pe.tournament(players, small_snowman(), games=20, out=tmp_path)
    texts = [element.text for element in ElementTree.parse(tmp_path / "heat_map.svg").iter()]
    assert texts.count("<script>&?") == 2
    assert all(f"{cell.win_rate:.1%}" in texts for cell in standings.cross_table.values())


def test_a_runs_checkpoints_enter_evenly_spaced_up_to_the_last(cli, tmp_path):
    for step in range(1, 7):
        untrained_policy(small_snowman(), tmp_path / f"run/checkpoints/step_{step:012}.safetensors")
    shown, error = cli(
        "tournament", "run", "random", "--checkpoints", 2, "--games", 2, "--workers", 1
    )
    (file,) = tmp_path.glob("tournaments/snowman-*/results.json")
    names = json.loads(file.read_text())["players"]
    assert error is None
    assert names == ["run@3", "run@6", "random"]
    assert all(name in shown for name in names)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("random", "number of players"),
        ("random random", "two players are called"),
        ("random . --checkpoints 2", "no checkpoints"),
        ("random heuristic mcts --games 9000000", "all matches together"),
    ],
)
def test_a_mistake_gets_a_message(cli, words, cause):
    assert cause in cli("tournament", *words.split(), "--game", "freeze_tag")[1]


@pytest.mark.full
def test_a_wrong_ray_address_is_refused_at_once(cli):
    pytest.importorskip("ray")
    words = "tournament", "random", "heuristic", "--game", "freeze_tag", "--ray"
    with socket.create_server(("127.0.0.1", 0)) as gone:
        port = gone.getsockname()[1]
    assert "no Ray cluster answers" in cli(*words, f"127.0.0.1:{port}")[1]
    assert "HOST:PORT" in cli(*words, "local")[1]


def test_results_survive_a_killed_worker_and_a_stopped_command(cli, tmp_path):
    words = [*MORTAL.split(), "--workers", 2, "--out", "spread"]
    (tmp_path / "poison").touch()
    (tmp_path / "hold").touch()
    process = start(tmp_path, *words)
    wait_for(lambda: list(tmp_path.glob("spread/batches/*.bin")), process)
    process.send_signal(signal.SIGTERM)
    assert "the same command carries on" in process.communicate()[0]  # so the workers are gone too
    assert not (tmp_path / "poison").exists() and not (tmp_path / "spread/results.json").exists()
    (tmp_path / "hold").unlink()
    finish(start(tmp_path, *words))
    cli(*MORTAL.split(), "--workers", 1, "--out", "alone")
    assert Path("spread/results.json").read_text() == Path("alone/results.json").read_text()
