import json
from pathlib import Path
from statistics import fmean

import pytest

import pyramid_envs as pe
from pyramid_envs.engine.internals import definition_of
from pyramid_envs.evaluation.benchmark.scoring import score_at
from pyramid_envs.evaluation.benchmark.tasks import OPPONENTS, PROTOCOLS, TASKS
from tests.evaluation.support import untrained_policy


def test_the_tasks_are_each_game_at_two_seats_and_at_its_most():
    names = dict.fromkeys(task.name for task in TASKS)
    wanted = [(name, n) for name in names for n in (2, definition_of(pe.load(name)).max_players)]
    assert [(task.name, task.seats) for task in TASKS] == wanted
    assert all(task.game == pe.load(task.name, num_players=task.seats) for task in TASKS)
    assert len(TASKS) == 10 and all(task.games % task.seats == 0 for task in TASKS)


@pytest.mark.parametrize(
    "task",
    [
        pytest.param(
            task,
            id=f"{task.name}-protocol{task.protocol}-{task.seats}",
            marks=[pytest.mark.full] * (i != 4),
        )
        for i, task in enumerate((*TASKS, *PROTOCOLS[1]))
    ],
)
def test_in_the_protocols_games_random_play_is_0_and_the_expert_1(task):
    assert score_at(task, "random", task.games).score == 0
    one = score_at(task, "expert:0", task.games).score
    assert one == pytest.approx(1, abs=0.02)  # CPUs round apart


def test_it_tells_weak_players_apart_and_strong_ones():
    players = "random", "heuristic", "pretrained", "expert:0"
    found = [pe.score(player, "snowman_meltdown", games=160, seed=1) for player in players]
    ends = [end for each in found for end in each.interval]
    assert ends == sorted(ends)
    assert ends[0] < 0 < ends[1] and ends[-2] < 1 < ends[-1]


def test_it_goes_by_the_return_so_a_truncated_game_earns_its_share(monkeypatch):
    cut = pe.load("freeze_tag", max_decisions=4)
    monkeypatch.setattr("pyramid_envs.evaluation.benchmark.tasks.Task.game", cut)
    found = pe.score("expert:0", cut, games=4)
    assert [result.truncated for result in found.results] == [4, 4, 4]
    assert found.score == TASKS[6].scaled(0) > 0


def test_an_earlier_version_of_a_game_is_scored_under_protocol_1():
    new, old = (pe.score("heuristic", pe.load("snowman", version=v), 20) for v in (1, 0))
    assert (new.protocol, old.protocol) == (2, 1)
    assert new.score == pytest.approx(TASKS[4].scaled(fmean(x.mean_return for x in new.results)))
    wins = fmean(result.win_rate for result in old.results)
    assert old.score == pytest.approx((18000 * wins - 8097) / (9513 - 8097), abs=1e-5)


def test_the_dice_are_not_those_of_a_match_with_the_same_seed():
    scored = pe.score("heuristic", "snowman", games=20).results[0]
    assert scored.mean_length != pe.evaluate("heuristic", "snowman", "random", 20).mean_length


@pytest.mark.parametrize("options", [{"num_players": 3}, {"max_decisions": 50}, {"play_on": True}])
def test_other_tasks_have_no_score(options):
    with pytest.raises(ValueError, match="only with num_players=2 or 4"):
        pe.score("random", pe.load("snowman", **options))


def test_the_command_scores_any_player(cli):
    untrained_policy(pe.load("freeze_tag", max_decisions=30), Path("short.safetensors"))
    for player in ("short.safetensors", "own_bots:Batched"):
        shown, error = cli(
            "score", player, "--game", "freeze_tag", "--games", 4, "--json", "s.json"
        )
        saved = json.loads(Path("s.json").read_text())
        assert error is None and f"scores {saved['score']:z.2f}" in shown
        assert saved["interval"][0] <= saved["score"] < saved["interval"][1]
        assert saved["options"] == pe.load("freeze_tag").options
        assert tuple(result["against"] for result in saved["results"]) == OPPONENTS
    assert "it is a score" in cli("eval", "random", "--game", "snowman", "--json", "s.json")[1]
