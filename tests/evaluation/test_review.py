import json
import re
import threading
from pathlib import Path

import numpy as np
import pytest

import pyramid_envs as pe
from pyramid_envs.bots.optimal import solution_for
from pyramid_envs.engine.record_format import save_record
from pyramid_envs.evaluation.review.reviewers import Reviewer
from pyramid_envs.evaluation.review.verdicts import Verdict, costliest, measure, verdicts
from pyramid_envs.render.figures import percent
from tests.render.conftest import command, missed_win  # noqa: F401
from tests.render.positions import played_out
from tests.support import replayed


def reviewed(state, by="search:10:heuristic", first=0):
    return list(verdicts(state, Reviewer.called(by, state.game), first))


@pytest.mark.parametrize("name", pe.list_games())
def test_every_legal_move_is_valued_and_the_chances_add_up(name):
    state = played_out(pe.load(name, num_players=3, max_decisions=8))
    reviewed_moves = reviewed(state)
    assert [verdict.played for verdict in reviewed_moves[1:]] == state.history
    for verdict in reviewed_moves[1:]:
        before = replayed(state.game, state.history[: verdict.number - 1])
        assert sorted(verdict.alternatives) == sorted(before.legal_moves())
        assert sum(verdict.chances) == pytest.approx(1, abs=1e-3)
        assert verdict.loss >= 0
    assert reviewed_moves[-1].chances == pytest.approx([1 / 3] * 3)
    assert reviewed(state, first=5) == reviewed_moves[5:]


@pytest.mark.parametrize("name", pe.list_games())
def test_threads_and_remembered_values_change_nothing(name):
    state = played_out(pe.load(name, num_players=3, max_decisions=8))
    search = pe.Search(state.game, "expert", 40)
    plain = Reviewer("plain", lambda positions: search.run(positions).values)
    quick = Reviewer.searching("quick", search)._replace(threads=3)
    assert list(verdicts(state, quick)) == list(verdicts(state, plain))


def test_a_users_function_is_called_from_one_thread():
    callers = set()

    def level(positions):
        callers.add(threading.get_ident())
        return None, np.zeros((len(positions), 2))

    state = played_out(pe.load("freeze_tag", max_decisions=3))
    search = pe.Search(state.game, level, 2, method="afterstates")
    list(verdicts(state, Reviewer.searching("level", search)))
    assert callers == {threading.get_ident()}


def test_a_missed_win_costs_all_that_was_left_to_win(missed_win):  # noqa: F811
    state, number, winning = missed_win
    verdict, *_, end = reviewed(state, first=number)
    assert verdict.best in winning
    assert verdict.loss == pytest.approx(1 - verdict.chances[verdict.seat])
    assert verdict.loss > 0
    assert end.chances == [float(paid == 1) for paid in state.returns()]


@pytest.mark.parametrize(
    ("loss", "shown", "grade"),
    [(0.0396, "4.0%", "inaccuracy"), (0.0394, "3.9%", "slip"), (0.1996, "20.0%", "blunder")],
)
def test_a_loss_is_graded_as_it_is_shown(loss, shown, grade):
    verdict = Verdict(1, "worse", [0.5, 0.5], 0, {"better": 0.5 + loss, "worse": 0.5})
    assert (percent(verdict.loss), verdict.grade) == (shown, grade)


def test_optimal_gives_the_exact_chances():
    state = played_out(pe.load("snowman", circuit_length=8, variant="piggyback"), seed=1)
    solution, reviewed_moves = solution_for(state.game), reviewed(state, "optimal")
    assert reviewed_moves[0].chances[0] == pytest.approx(solution.first_seat_chance, abs=1e-3)
    for verdict in reviewed_moves[1:]:
        before = replayed(state.game, state.history[: verdict.number - 1])
        if actions := before.legal_actions():
            exact = solution.action_values(pe.Positions([before]))[0, actions]
            given = [verdict.alternatives[move] for move in before.legal_moves()]
            assert given == pytest.approx(exact, abs=1e-3)
    losses = [verdict.loss for verdict in costliest(reviewed_moves)]
    assert losses == sorted(losses, reverse=True) != []


def test_a_game_for_places_is_scored_from_last_to_first():
    state = played_out(pe.load("snowman", num_players=3, circuit_length=8, play_on=True))
    assert measure(state.game) == "expected score"
    assert sorted(reviewed(state, first=len(state.history))[0].chances) == [0, 0.5, 1]


def test_the_command_prints_the_costliest_and_writes_everything(command):  # noqa: F811
    state = played_out(pe.load("freeze_tag", max_decisions=30))
    save_record("game.json", state, ["Ada", "random"])
    printed = command("review game.json --by search:10:heuristic --json review.json")
    written = json.loads(Path("review.json").read_text())
    assert (written["format_version"], written["record"]["moves"]) == (1, state.history)
    assert np.shape(written["chances"]) == (len(state.history) + 1, 2)
    assert len(written["decisions"]) == 30
    listed = re.findall(r"^ *(\d+)\. p\d", printed, re.MULTILINE)
    assert list(map(int, listed)) == written["costliest"][:10] != []
    worst = max(written["decisions"], key=lambda decision: decision["loss"])
    row = r"{move}\. p{seat} +{played} .* {best} .* {loss:.1%}"
    assert re.search(row.format(**worst), printed)
    assert "p0: Ada" in printed
    losses = [sum(d["loss"] for d in written["decisions"] if d["seat"] == seat) for seat in (0, 1)]
    assert re.search("lost in all +{:.1%} +{:.1%}".format(*losses), printed)


def test_expert_reviews_unless_it_has_no_network(command):  # noqa: F811
    played_out(pe.load("freeze_tag", max_decisions=1)).save("usual.json")
    played_out(pe.load("snowman", max_decisions=1, circuit_length=8)).save("odd.json")
    assert "reviewed by expert" in command("review usual.json")
    assert "reviewed by heuristic" in command("review odd.json")
    assert "pyramid-envs train" in command("review odd.json --by expert", fails=True)


def test_a_users_search_can_review(command):  # noqa: F811
    played_out(pe.load("freeze_tag", max_decisions=2)).save("game.json")
    Path("level_reviewer.py").write_text(
        "import numpy, pyramid_envs as pe\n"
        "def level(rows): return None, numpy.zeros((len(rows), 2))\n"
        "def make(game): return pe.Search(game, level, 2)\n"
        "def plain(game): return pe.make_bot('random', game)\n"
    )
    assert "No decision cost" in command("review game.json --by level_reviewer:make")
    assert "cannot value moves" in command("review game.json --by level_reviewer:plain", fails=True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--by exprt", "did you mean 'expert'"),
        ("--by random", "another bot"),
        ("--by optimal", "no perfect play"),
        ("--json .", "it is a folder"),
        ("--json ./game.json", "it is a game record"),
    ],
)
def test_bad_arguments(command, arguments, cause):  # noqa: F811
    pe.load("freeze_tag").new_state().save("game.json")
    assert cause in command(f"review game.json {arguments}", fails=True)
