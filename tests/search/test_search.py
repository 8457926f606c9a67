"""pe.Search, over a user's evaluator and over the built-in ones."""

import pickle

import numpy as np
import pytest

import pyramid_envs as pe
from pyramid_envs.engine import internals
from pyramid_envs.kit.seats import eliminate
from tests.support import random_walk

GAME = pe.load("freeze_tag")


def along(game, seed=0, every=7):
    """Positions from one random game: decisions, chance moves and the end."""
    states = [state.copy() for state in random_walk(game, seed)]
    return pe.Positions([*states[::-every][:40], *states[-6:]])


def deciding(game, seed=0):
    positions = along(game, seed)
    return positions[positions.action_mask().sum(axis=1) > 1]


def ignorant(positions):
    return None, positions.returns()


def by_standing(positions):
    return None, internals.estimates(positions)


def one_move_from_winning(game, seeds=range(12)):
    """Decisions with a winning move and another, and the mask of the winning ones."""
    ends = [[state.copy() for state in random_walk(game, seed)][-2] for seed in seeds]
    positions = pe.Positions([state for state in ends if len(state.legal_actions()) > 1])
    children = positions.children()
    wins = np.zeros_like(positions.action_mask(), bool)
    wins[children.parent, children.move] = children.positions.is_over
    return positions, wins


@pytest.mark.parametrize("evaluator", [ignorant, "heuristic", "pretrained", "expert"])
def test_a_winning_move_is_found(evaluator):
    positions, wins = one_move_from_winning(GAME)
    result = pe.Search(GAME, evaluator, 300).run(positions)
    rows = np.arange(len(positions))
    assert (result.action_values[rows, result.action] > 0.9).all()
    assert (result.values[rows, positions.current_player] > 0.7).all()
    if evaluator in ("heuristic", "expert"):
        assert wins[rows, result.action].all()


@pytest.mark.parametrize("evaluator", [by_standing, "heuristic"])
@pytest.mark.parametrize("name", pe.list_games())
def test_a_result_describes_every_kind_of_row(name, evaluator):
    game = pe.load(name, num_players=3)
    positions = along(game)
    result = pe.Search(game, evaluator, 80).run(positions)
    legal, moving = positions.action_mask() == 1, positions.current_player >= 0
    assert result.visits.sum(axis=1).tolist() == (80 * moving).tolist()
    assert not result.visits[~legal].any()
    assert np.array_equal(np.isnan(result.action_values), result.visits == 0)
    assert legal[moving, result.action[moving]].all()
    assert (result.action[~moving] == -1).all()
    np.testing.assert_allclose(result.values.sum(axis=1), 0, atol=1e-4)
    over = positions.is_over
    np.testing.assert_allclose(result.values[over], positions.returns()[over], atol=1e-6)


def test_an_evaluator_gets_all_rows_at_once_and_only_decisions():
    batches = []

    def noting(positions):
        batches.append(positions)
        return by_standing(positions)

    game = pe.load("martianopoly")
    pe.Search(game, noting, 10).run(pe.Positions([game.new_state()] * 5))
    assert [len(batch) for batch in batches] == [5] * 11
    assert all((batch.current_player >= 0).all() for batch in batches)
    assert len({batch.hashes()[0] for batch in batches}) == 11  # each is the evaluator's to keep


def test_priors_steer_the_visits_and_illegal_ones_are_ignored():
    positions = deciding(GAME)
    favourite = GAME.num_actions - 1 - positions.action_mask()[:, ::-1].argmax(axis=1)

    def highest_action(leaves):
        masks = leaves.action_mask()
        last = masks[:, ::-1].cumsum(axis=1)[:, ::-1] * masks == 1
        return 50.0 * last + 7.0 * (masks == 0), np.zeros((len(leaves), 2))

    for simulations in (0, 3):
        result = pe.Search(GAME, highest_action, simulations).run(positions)
        assert result.action.tolist() == favourite.tolist()


@pytest.mark.parametrize("evaluator", [by_standing, "heuristic"])
def test_a_row_depends_on_the_seed_its_position_and_its_number_alone(evaluator):
    positions, others = deciding(GAME)[:4], deciding(GAME, 1)[:6]
    others[2] = positions[2]
    search = pe.Search(GAME, evaluator, 60, seed=3)
    first = search.run(positions)
    search.act_batch(others)
    again = pickle.loads(pickle.dumps(search)).run(others)
    assert np.array_equal(first.visits[2], again.visits[2])
    assert np.array_equal(first.values[2], again.values[2])
    assert np.array_equal(first.visits, search.run(positions).visits)


def test_another_seed_rolls_other_dice():
    results = [pe.Search(GAME, by_standing, 60, seed).run(deciding(GAME)) for seed in (0, 1)]
    assert not np.array_equal(results[0].values, results[1].values)


def test_a_chance_move_is_worth_the_exact_mean_of_its_outcomes():
    positions = along(GAME)
    positions = positions[positions.current_player == pe.CHANCE][-3:]
    positions = positions[
        [(row.children().positions.action_mask().sum(1) != 1).all() for row in positions]
    ]
    children, expected = positions.children(), np.zeros((len(positions), 2))
    np.add.at(
        expected,
        children.parent,
        children.probability[:, None] * internals.estimates(children.positions),
    )
    assert len(positions)
    np.testing.assert_allclose(
        pe.Search(GAME, "heuristic", 0).run(positions).values, expected, atol=1e-4
    )


def test_a_tree_that_is_full_stops_growing_and_the_search_goes_on(monkeypatch):
    monkeypatch.setattr("pyramid_envs.search.tree._MAX_NODES", 64)
    positions = deciding(GAME)
    for evaluator in (by_standing, "heuristic"):
        result = pe.Search(GAME, evaluator, 100).run(positions)
        assert (result.visits.sum(axis=1) == 100).all()
        assert np.isfinite(result.values).all()


def test_a_seat_that_is_out_keeps_its_return():
    state = next(
        s for s in random_walk(pe.load("snowball_fight", num_players=3), 0) if s.legal_actions()
    )
    eliminate(state._position, 2)
    for evaluator in (by_standing, "heuristic"):
        values = pe.Search(state.game, evaluator, 20).run(pe.Positions([state])).values
        assert values[0, 2] == pytest.approx(-0.5, abs=1e-3)


def test_search_makes_a_better_player():
    result = pe.evaluate(pe.Search(GAME, by_standing, 40), GAME, against="random", games=20)
    assert result.wins == 20
    assert (
        pe.evaluate("search:100:heuristic", GAME, against="heuristic", games=100).interval[0] > 0.5
    )


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        (lambda n: np.zeros((n, 2)), r"must return \(priors, values\)"),
        (lambda n: (None, np.zeros(n)), r"values of shape \(3,\).*\[row, seat\] = \(3, 2\)"),
        (lambda n: (np.ones((n, 5)), np.zeros((n, 2))), r"priors of shape \(3, 5\)"),
        (lambda n: (None, np.array([[0, 0], [np.nan, 0], [0, 0]])), "NaN.* values, in row 1"),
        (lambda n: (np.full((n, 174), np.inf), np.zeros((n, 2))), "infinite priors"),
        (lambda n: (-np.ones((n, 174)), np.zeros((n, 2))), "not logits"),
        (lambda n: (None, "even"), "values are not an array of numbers"),
    ],
)
def test_a_wrong_answer_is_named(answer, complaint):
    with pytest.raises(ValueError, match=complaint):
        pe.Search(GAME, lambda leaves: answer(len(leaves))).run(deciding(GAME)[:3])


@pytest.mark.parametrize(
    ("attempt", "complaint"),
    [
        (lambda: pe.Search(GAME, 3), "not an evaluator"),
        (lambda: pe.Search(GAME, "runs/none"), "no run or policy file at runs/none"),
        (lambda: pe.Search(GAME, "exprt"), "did you mean 'expert'"),
        (lambda: pe.Search(GAME, ignorant).act(deciding(GAME)), "act takes a State"),
        (lambda: pe.Search(GAME, ignorant, -1), "simulations must be"),
        (lambda: pe.Search(GAME, ignorant).run(GAME.new_state()), "takes Positions"),
        (lambda: pe.Search("snowman", ignorant).run(deciding(GAME)), "is for game='snowman'"),
        (lambda: pe.Search(GAME, ignorant, 10**6).run(deciding(GAME)[[0] * 10**5]), "GiB"),
        (lambda: pe.make_bot("search:400", GAME), "search:SIMULATIONS:RUN"),
        (lambda: pe.make_bot("expert:many", GAME), "simulations must be"),
    ],
)
def test_misuse_is_refused(attempt, complaint):
    with pytest.raises(ValueError, match=complaint):
        attempt()


def test_an_evaluator_that_raises_in_a_match_is_a_bot_error():
    with pytest.raises(pe.BotError, match="ZeroDivisionError"):
        pe.evaluate(pe.Search(GAME, lambda positions: 1 / 0, 2), GAME, games=2)


def test_results_say_which_search_sat_where():
    game = pe.load("freeze_tag", num_players=3, max_decisions=5)
    lineup = [pe.Search(game, ignorant, 2), pe.Search(game, "heuristic", 1)]
    result = pe.evaluate(pe.make_bot("expert:0", game), game, games=3, lineup=lineup)
    assert result.by_seat[0].players == ("expert:0", "search:2:ignorant", "search:1:heuristic")


def test_a_tournament_notices_that_an_evaluator_has_changed(tmp_path):
    def play(weight):
        search = pe.Search(GAME, lambda leaves: (None, weight * internals.estimates(leaves)), 2)
        return pe.tournament({"mine": search, "random": "random"}, GAME, games=2, out=tmp_path)

    play(1.0)
    play(1.0)
    with pytest.raises(ValueError, match="another tournament"):
        play(0.5)


@pytest.mark.parametrize("method", ["puct", "afterstates"])
def test_no_promise_outbids_a_real_win(method):
    positions, wins = one_move_from_winning(GAME)

    def boastful(leaves):
        shunned = np.ones((len(leaves), GAME.num_actions)) - 0.9 * wins.any(axis=0)
        return shunned, np.full((len(leaves), 2), 1.5)

    with pytest.warns(UserWarning, match="outside -1 to 1"):
        result = pe.Search(GAME, boastful, 400, method=method).run(positions)
    assert wins[np.arange(len(positions)), result.action].all()
    assert result.values.max() <= 1


@pytest.mark.parametrize("name", ["freeze_tag", "martianopoly"])
def test_a_function_gets_the_search_that_expert_has(name, monkeypatch):
    monkeypatch.setattr("pyramid_envs.search.afterstates._LEAVES_PER_CALL", 100)
    game, movers = pe.load(name, num_players=3), set()

    def noting(leaves):
        movers.update(leaves.current_player.tolist())
        return by_standing(leaves)

    positions = along(game)
    ours, theirs = (
        pe.Search(game, e, 2, method="afterstates").run(positions) for e in ("heuristic", noting)
    )
    assert movers == {pe.CHANCE, 0, 1, 2}
    assert np.array_equal(ours.visits.sum(axis=1), theirs.visits.sum(axis=1))
    np.testing.assert_allclose(ours.values, theirs.values, atol=1e-4)
    np.testing.assert_allclose(ours.action_values, theirs.action_values, atol=1e-4)


def test_a_compiled_evaluator_can_have_puct():
    positions = deciding(GAME)
    ours, theirs = (
        pe.Search(GAME, e, 30, method="puct").run(positions) for e in ("heuristic", by_standing)
    )
    assert np.array_equal(ours.visits, theirs.visits)


@pytest.mark.parametrize("method", ["puct", "afterstates"])
def test_noise_moves_the_visits_and_follows_from_the_seed(method):
    positions = deciding(GAME)[[0] * 64]
    calm, noisy, again, other = (
        pe.Search(GAME, by_standing, 100, seed, method=method, noise=noise).run(positions).visits
        for seed, noise in [(0, 0), (0, 1), (0, 1), (1, 1)]
    )
    assert np.array_equal(noisy, again) and not np.array_equal(noisy, other)
    assert noisy.std(axis=0).sum() > 2 * calm.std(axis=0).sum() + 1


@pytest.mark.parametrize(
    ("evaluator", "settings", "complaint"),
    [
        ("heuristic", {"method": "alphabeta"}, "choose from afterstates, puct"),
        ("heuristic", {"noise": np.nan}, "noise must be a number from 0 to 1"),
        ("heuristic", {"noise": 0.1, "simulations": 0}, "at least one"),
        ("pretrained", {"method": "afterstates"}, "cannot value a chance move"),
    ],
)
def test_settings_that_could_not_take_effect_are_refused(evaluator, settings, complaint):
    with pytest.raises(ValueError, match=complaint):
        pe.Search(GAME, evaluator, **settings)
