import json
import random
import threading
from dataclasses import replace

import numpy as np
import pytest

import pyramid_envs as pe
from pyramid_envs.bots.optimal import solution_for
from pyramid_envs.engine.records import read_record
from tests.evaluation.support import small_snowman, untrained_policy


class Forgetful:
    """Plays at random, and checks that it is shown one game from each reset to the next."""

    games = 0

    def reset(self, seed):
        self.rng, self.seen = random.Random(seed), []
        self.games += 1

    def act(self, state):
        assert state.history[: len(self.seen)] == self.seen
        self.seen = state.history
        return self.rng.choice(state.legal_actions())


class Answers:
    def __init__(self, answer):
        self.answer = answer

    def act(self, state):
        return self.answer(state)


def saved_games(folder):
    """Each game's final state, with the player's seat."""
    return [(pe.load_record(file), int(file.stem[-1])) for file in sorted(folder.iterdir())]


@pytest.mark.parametrize("name", pe.list_games())
def test_every_figure_agrees_with_the_saved_games(name, tmp_path):
    game = pe.load(name, num_players=3, max_decisions=150)
    result = pe.evaluate("heuristic", game, "random", games=10, save_games=tmp_path)
    games = saved_games(tmp_path)
    returns = np.array([end.returns()[seat] for end, seat in games])
    assert (result.games, result.baseline) == (12, 1 / 3)
    assert [seat for _, seat in games] == [0, 1, 2] * 4
    assert all(end.is_over for end, _ in games)
    assert result.wins == sum(end.returns()[s] == 1 and not end.is_truncated for end, s in games)
    assert result.interval[0] <= result.win_rate == result.wins / 12 <= result.interval[1]
    assert result.mean_return == pytest.approx(returns.mean())
    assert [s.mean_return for s in result.by_seat] == pytest.approx(returns.reshape(4, 3).mean(0))
    assert result.truncated == sum(end.is_truncated for end, _ in games)
    assert result.distinct_games == len({tuple(end.history) for end, _ in games})
    assert result.mean_length == np.mean([end._position.decisions for end, _ in games])
    assert read_record(tmp_path / "000003-p1.json").players == ["random", "heuristic", "random"]


def test_the_games_of_a_group_share_their_dice():
    first = Answers(lambda state: state.legal_actions()[0])
    result = pe.evaluate(first, small_snowman(), first, games=40)
    assert (result.win_rate, result.distinct_games) == (0.5, 20)
    assert result.interval[0] < 0.45 and result.interval[1] > 0.55


def test_a_game_cut_off_before_the_players_first_decision_counts_as_no_win():
    result = pe.evaluate("heuristic", pe.load("freeze_tag", max_decisions=1), games=20)
    assert (result.games, result.truncated, result.wins, result.mean_return) == (20, 20, 0, 0)


def test_a_seed_fixes_the_games_and_more_games_only_add_to_them(tmp_path):
    def histories(name, games, seed):
        pe.evaluate("random", small_snowman(), "random", games, seed, save_games=tmp_path / name)
        return [end.history for end, _ in saved_games(tmp_path / name)]

    few = histories("few", 4, 0)
    assert histories("more", 10, 0)[:4] == few
    assert histories("other", 4, 1) != few
    assert histories("fresh", 4, None) != histories("fresh again", 4, None)


def test_workers_change_nothing(tmp_path):
    game = pe.load("freeze_tag")
    policy = untrained_policy(game, tmp_path / "p.safetensors")
    alone, shared = (
        pe.evaluate(policy, game, "random", 1100, deterministic=False, workers=n) for n in (1, 2)
    )
    assert alone == shared
    assert alone.distinct_games == 1100


def test_policies_sample_only_when_asked(tmp_path):
    game = pe.load("freeze_tag")
    policy = untrained_policy(game, tmp_path / "p.safetensors")
    assert pe.evaluate(policy, game, policy, 20).distinct_games == 10
    assert pe.evaluate(policy, game, policy, 20, deterministic=False).distinct_games == 20


def test_a_users_bot_is_itself_reset_before_each_game_and_shown_one_at_a_time():
    bot = Forgetful()
    result = pe.evaluate(bot, small_snowman(), games=20)
    assert (bot.games, result.player) == (20, "Forgetful")
    assert pe.evaluate(bot, small_snowman(), games=20) == result


@pytest.mark.parametrize(
    ("answer", "cause"), [(lambda _: 10**6, "is illegal"), (lambda _: {}["key"], "KeyError")]
)
def test_a_bot_at_fault_is_reported_with_the_games_record(answer, cause, tmp_path):
    with pytest.raises(pe.BotError, match=cause) as fault:
        pe.evaluate("random", "freeze_tag", against=Answers(answer))
    (tmp_path / "game.json").write_text(str(fault.value).partition("record: ")[2])
    assert pe.load_record(tmp_path / "game.json").history == fault.value.state.history != []


def test_a_bot_that_fails_to_reset_is_reported():
    bot = Answers(lambda state: state.legal_actions()[0])
    bot.reset = lambda: None
    with pytest.raises(pe.BotError, match=r"Answers.reset\(\d+\) raised TypeError"):
        pe.evaluate(bot, "freeze_tag")


def test_a_bot_that_cannot_be_sent_to_workers_is_refused():
    with pytest.raises(ValueError, match="use one worker"):
        pe.evaluate(Answers(threading.Lock().acquire), "freeze_tag", games=40, workers=2)


def test_workers_refuse_to_repeat_the_draws_of_a_bots_own_generator():
    rng, choice = np.random.default_rng(0), random.choice
    own = Answers(lambda state: rng.choice(state.legal_actions()))
    with pytest.raises(ValueError, match=r"reset\(seed\)"):
        pe.evaluate(own, "freeze_tag", games=16, workers=2)
    shared = Answers(lambda state: choice(state.legal_actions()))
    assert pe.evaluate(shared, "freeze_tag", games=16, workers=2).games == 16


def test_chance_given_away_is_the_sum_over_the_players_unforced_decisions(tmp_path):
    game = small_snowman(variant="piggyback")
    result = pe.evaluate("random", game, games=12, solve=True, save_games=tmp_path)
    losses = []
    for end, seat in saved_games(tmp_path):
        state = game.new_state()
        for move in end.history:
            if state.current_player == seat and len(state.legal_moves()) > 1:
                (values,) = solution_for(game).action_values(pe.Positions([state]))
                action = state.legal_actions()[state.legal_moves().index(move)]
                losses.append(values.max() - values[action])
            state.play(move)
    assert result.given_away.decisions == len(losses)
    assert result.given_away.per_decision == pytest.approx(np.mean(losses))
    assert result.given_away.per_decision > 0
    assert pe.evaluate("random", game, games=12).by_seat == result.by_seat


def test_perfect_play_gives_nothing_away():
    assert (
        pe.evaluate("optimal", small_snowman(), games=50, solve=True).given_away.per_decision == 0
    )


@pytest.mark.parametrize("game", ["freeze_tag", small_snowman(num_players=3)], ids=["other", "3"])
def test_without_a_solution_nothing_is_said_of_chance_given_away(game):
    assert pe.evaluate("random", game, games=2, solve=True).given_away is None


@pytest.mark.parametrize(
    "mistake",
    [
        {"games": 0},
        {"games": 2.5},
        {"games": 10**12},
        {"seed": -1},
        {"workers": 0},
        {"deterministic": "no"},
    ],
    ids=json.dumps,
)
def test_a_bad_argument_is_refused_by_name(mistake):
    with pytest.raises(ValueError, match=f"^{next(iter(mistake))} must be"):
        pe.evaluate("random", "freeze_tag", **mistake)


def test_code_is_never_named_by_a_text_in_python():
    with pytest.raises(ValueError, match="unknown bot"):
        pe.evaluate("random:Random", "freeze_tag")


def test_saved_games_never_replace_files(tmp_path):
    (tmp_path / "000000-p0.json").write_text("mine")
    with pytest.raises(ValueError, match="not empty"):
        pe.evaluate("random", "freeze_tag", games=2, save_games=tmp_path)
    assert (tmp_path / "000000-p0.json").read_text() == "mine"


def test_a_lineup_keeps_its_order_after_the_player_and_results_say_who_sat_where(tmp_path):
    first = Answers(lambda state: state.legal_actions()[0])
    game = pe.load("freeze_tag", num_players=3, max_decisions=30)
    result = pe.evaluate("heuristic", game, games=6, lineup=[first, "random"], save_games=tmp_path)
    tables = [
        ("heuristic", "Answers", "random"),
        ("random", "heuristic", "Answers"),
        ("Answers", "random", "heuristic"),
    ]
    assert (result.against, result.lineup) == ("Answers, random", ("Answers", "random"))
    assert [seat.players for seat in result.by_seat] == tables
    for file, players in zip(sorted(tmp_path.iterdir()), tables * 2, strict=True):
        record, state, always_first = read_record(file), game.new_state(), [True] * 3
        for move in record.state.history:
            if state.legal_moves():
                always_first[state.current_player] &= move == state.legal_moves()[0]
            state.play(move)
        assert tuple(record.players) == players
        assert always_first == [name == "Answers" for name in players]


def test_a_lineup_of_one_kind_plays_the_games_of_that_opponent():
    game = small_snowman(num_players=3)
    usual = pe.evaluate("heuristic", game, "random", games=30)
    lined_up = pe.evaluate("heuristic", game, lineup=["random"] * 2, games=30)
    assert replace(lined_up, against="random") == usual


def test_a_wrong_lineup_is_refused():
    with pytest.raises(ValueError, match="one bot for each other seat, which is 1"):
        pe.evaluate("random", "freeze_tag", lineup=["random", "mcts"])
    with pytest.raises(ValueError, match="lineup or against, not both"):
        pe.evaluate("random", "freeze_tag", "random", lineup=["mcts"])
