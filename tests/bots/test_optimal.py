"""The exact solver, the file that keeps its table, and the bot that plays from it."""

import pickle
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pyramid_envs as pe
from pyramid_envs.bots import optimal
from pyramid_envs.bots.optimal import OptimalBot, is_solvable, solution_for
from pyramid_envs.engine.internals import definition_of
from tests.bots.brute_force import BruteForce
from tests.games.snowman_positions import laid_out
from tests.support import play

START = (0, (0, 0, 0), (0, 0, 0))
JAMMING_SUNS = [0, 2, 4, 6]


def small(variant="piggyback", suns=(3, 7), **options):
    return pe.load("snowman", variant=variant, circuit_length=8, suns=suns, **options)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test has its own empty folder of solutions."""
    monkeypatch.setattr(optimal, "cache_folder", lambda: tmp_path)
    solution_for.cache_clear()
    yield tmp_path / "solutions"
    solution_for.cache_clear()


@pytest.fixture
def solved(monkeypatch):
    """The games that have been solved rather than read."""
    games, solve = [], optimal._solve

    def noting(game, solver):
        games.append(game)
        time.sleep(0.05)  # lets other threads arrive
        return solve(game, solver)

    monkeypatch.setattr(optimal, "_solve", noting)
    return games


def chance_in_a_new_process(game):
    return solution_for.__wrapped__(game).first_seat_chance


def values(state):
    return solution_for(state.game).action_values(pe.Positions([state]))[0]


@pytest.mark.parametrize(
    ("game", "start"),
    [
        pytest.param(small("basic", [1, 4]), START, id="basic, uneven suns"),
        pytest.param(small(suns=[2, 5]), (0, (6, 5, 2), (7, 7, 3)), id="piggyback, uneven suns"),
        pytest.param(small(), (0, (5, 3, 3), (6, 2, 2)), id="piggyback, even suns"),
        pytest.param(small("basic", [1, 4], assemble_first=True), START, id="assemble first"),
        pytest.param(small(suns=[3]), START, id="all piggyback", marks=pytest.mark.full),
    ],
)
def test_the_solution_agrees_with_an_independent_brute_force(game, start):
    brute = BruteForce(game.options, start)
    if start == START:
        assert solution_for(game).first_seat_chance == pytest.approx(brute.chance(START), abs=1e-6)
    unfinished = [position for position in brute.positions if brute.home not in position]
    assert len(unfinished) > 5000
    for i, position in enumerate(unfinished[:: len(unfinished) // 600]):
        roll = i % 3 + 1
        expected = np.full(3, -np.inf)
        for part, after in brute.moves(position, roll).items():
            expected[part] = 1 - brute.chance(after)
        state = play(laid_out(game, position[1:], turn=position[0]), f"roll {roll}")
        np.testing.assert_allclose(values(state), expected, atol=1e-6)


def test_a_standoff_that_neither_seat_wants_to_end_counts_as_half_a_win():
    state = laid_out(small(suns=JAMMING_SUNS), [(8, 2, 0), (8, 2, 0)])
    unblocking, waiting, _ = values(play(state, "roll 1"))
    assert unblocking < waiting == 0.5


@pytest.mark.parametrize(
    "game",
    [
        small(suns=[1, 3], max_decisions=200),  # where some games end in a standoff
        pytest.param(pe.load("snowman"), marks=pytest.mark.full),
        pytest.param(pe.load("snowman", variant="piggyback"), marks=pytest.mark.full),
    ],
    ids=["small", "default basic", "default piggyback"],
)
def test_sampled_games_bear_out_the_first_seats_chance(game):
    first = pe.evaluate("optimal", game, against="optimal", games=8000).by_seat[0]
    margin = 3.5 * np.sqrt(0.25 / first.games)
    score = (1 + first.mean_return) / 2
    assert score == pytest.approx(solution_for(game).first_seat_chance, abs=margin)


def test_optimal_gives_nothing_away_and_the_heuristic_far_less_than_random():
    given_away = {
        bot: pe.evaluate(bot, small(), games=200, solve=True).given_away.per_decision
        for bot in ("optimal", "heuristic", "random")
    }
    assert 0 == given_away["optimal"] < given_away["heuristic"] < given_away["random"] / 2


def test_the_bot_plays_the_best_move_and_draws_lots_between_equals():
    state = play(laid_out(small(), [(7, 5, 5), (0, 0, 0)]), "roll 2")
    assert state.action_name(pe.make_bot("optimal", state.game).act(state)) == "move belly"
    jam = play(laid_out(small(suns=JAMMING_SUNS), [(4, 2, 0), (4, 2, 0)]), "roll 1")
    assert {OptimalBot(jam.game, seed).act(jam) for seed in range(20)} == {0, 1}


def test_a_pickled_bot_does_not_carry_the_table():
    state, pickled = play(small().new_state(), "roll 1"), pickle.dumps(OptimalBot(small(), 0))
    assert len(pickled) < 2000
    assert pickle.loads(pickled).act(state) == 0


@pytest.mark.parametrize(
    ("game", "complaint"),
    [
        (pe.load("freeze_tag"), "Freeze Tag has no exact solver"),
        (small(num_players=3), "two players only"),
        (pe.load("snowman", variant="piggyback", circuit_length=36), "up to circuit_length=32"),
    ],
)
def test_what_cannot_be_solved_is_refused(game, complaint):
    assert not is_solvable(game)
    with pytest.raises(ValueError, match=complaint):
        pe.make_bot("optimal", game)


def test_asking_whether_a_game_is_solvable_solves_nothing(solved):
    assert is_solvable(pe.load("snowman", variant="piggyback", circuit_length=32))
    assert is_solvable(pe.load("snowman", circuit_length=64))
    assert not solved


def test_progress_goes_to_stderr(capsys):
    solution_for(small())
    printed = capsys.readouterr()
    assert (printed.out, "Solving Snowman" in printed.err) == ("", True)


def test_a_solution_is_kept_and_serves_any_max_decisions_and_play_on(solved):
    chance = chance_in_a_new_process(small())
    assert chance_in_a_new_process(small(max_decisions=9, play_on=True)) == chance
    assert chance_in_a_new_process(small(suns=[2])) != chance
    assert solved == [small(), small(suns=[2])]


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda kept: b"", id="empty"),
        pytest.param(lambda kept: kept[:-1], id="cut off"),
        pytest.param(lambda kept: kept[:-4] + b"\1\2\3\4", id="a number changed"),
        pytest.param(lambda kept: b"pyramid-envs solution 1 " + kept, id="an older format"),
    ],
)
def test_a_damaged_file_is_solved_again(folder, damage, solved):
    chance = chance_in_a_new_process(small())
    (path,) = folder.glob("*.table")
    kept = path.read_bytes()
    path.write_bytes(damage(kept))
    assert chance_in_a_new_process(small()) == chance
    assert chance_in_a_new_process(small()) == chance
    assert len(solved) == 2


def test_changed_rules_are_solved_again_and_replace_the_old_file(folder, solved, monkeypatch):
    source = folder.with_name("rules.py")
    monkeypatch.setattr(definition_of(small()).solver, "sources", [source])
    for text in ("old", "old", "new"):
        source.write_text(text)
        chance_in_a_new_process(small())
    assert (len(solved), len(list(folder.glob("*.table")))) == (2, 1)


def test_those_who_ask_at_once_share_one_solving(solved):
    with ThreadPoolExecutor(3) as pool:
        chances = set(pool.map(chance_in_a_new_process, [small()] * 3))
    assert (len(chances), len(solved)) == (1, 1)


def test_a_solution_that_cannot_be_kept_still_serves(folder, monkeypatch):
    folder.write_text("a file in the folder's way")
    with pytest.warns(UserWarning, match="will not be kept"):
        chance = chance_in_a_new_process(small())
    monkeypatch.setattr(optimal, "cache_folder", lambda: None)
    assert chance_in_a_new_process(small()) == chance > 0.5
