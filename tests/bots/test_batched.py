"""`act_batch`, of our bots and of users'."""

import json

import gymnasium
import numpy as np
import pytest
import torch

import pyramid_envs as pe
from pyramid_envs.nn.policy_file import load_policy
from tests.evaluation.support import small_snowman, untrained_policy
from tests.support import play, replayed

GAME = pe.load("freeze_tag", max_decisions=80)
ID = "pyramid/freeze_tag-v0"


class Batched:
    """Notes how many rows it is asked for."""

    def __init__(self, answer=lambda positions: positions.action_mask().argmax(axis=1)):
        self.answer, self.sizes = answer, []

    def act_batch(self, positions):
        self.sizes.append(len(positions))
        return self.answer(positions)


class Singly:
    def act(self, state):
        return state.legal_actions()[0]


def play_in_gym(bot):
    env = gymnasium.make(ID, opponents=bot, seat=1, max_decisions=30)
    seen = [env.reset(seed=0)[0]]
    while not env.game_state.is_over:
        seen.append(env.step(env.action_masks().argmax())[0])
    return np.array(seen).tolist()


def play_in_vector(bot):
    envs = gymnasium.make_vec(ID, 8, opponents=bot, seat=1, max_decisions=30)
    envs.reset(seed=0)
    return [envs.step(envs.action_masks().argmax(axis=1))[0].tolist() for _ in range(40)]


def play_a_match(bot):
    return pe.evaluate(bot, GAME, games=40).by_seat[0].mean_return


def play_a_tournament(bot):
    return pe.tournament({"mine": bot, "theirs": "heuristic"}, GAME, games=40).ratings


PLACES = {play_in_gym: 1, play_in_vector: 8, play_a_match: 20, play_a_tournament: 20}


@pytest.mark.parametrize("name", ["random", "heuristic", "mcts:5", "pretrained", "optimal"])
def test_built_in_bots_drive_a_batch_and_follow_their_seed(name):
    game = small_snowman() if name == "optimal" else GAME
    batch = pe.batch_env(game, 16, seed=0)
    batch.reset()
    bot, twin = (pe.make_bot(name, game, 1, deterministic=False) for _ in range(2))
    for _ in range(20):
        actions = bot.act_batch(batch.positions)
        assert np.array_equal(actions, twin.act_batch(batch.positions))
        batch.step(actions)
    assert bot.act_batch(batch.positions[:0]).shape == (0,)


def test_act_batch_agrees_with_act_where_no_lot_is_drawn():
    states = [play(GAME.new_state(), roll) for roll in GAME.new_state().chance_outcomes()]
    bot = pe.make_bot("pretrained", GAME)
    assert bot.act_batch(pe.Positions(states)).tolist() == list(map(bot.act, states))


def test_each_row_and_each_call_draws_lots_of_its_own():
    state = play(GAME.new_state(), "roll sm")
    bot, positions = pe.make_bot("random", GAME, 0), pe.Positions([state] * 5000)
    first, second, share = (
        bot.act_batch(positions),
        bot.act_batch(positions),
        1 / len(state.legal_actions()),
    )
    assert np.bincount(first)[state.legal_actions()] / 5000 == pytest.approx(share, abs=0.02)
    for one, other in [(first, second), (first[1:], first[:-1]), (first[1:], second[:-1])]:
        assert np.mean(one == other) == pytest.approx(share, abs=0.02)


def test_a_built_in_bot_refuses_rows_that_it_cannot_play():
    bot, deciding = pe.make_bot("heuristic", GAME), play(GAME.new_state(), "roll s")
    for wrong, message in [
        (pe.Positions([deciding, GAME.new_state()]), "no seat is to move in row 1"),
        (pe.Positions([play(small_snowman().new_state(), "roll 1")]), "not game='snowman'"),
        ([deciding], "takes Positions"),
    ]:
        with pytest.raises(ValueError, match=message):
            bot.act_batch(wrong)


@pytest.mark.parametrize(("place", "at_once"), PLACES.items())
def test_a_users_bot_is_asked_for_all_its_games_at_once_and_plays_as_it_would_singly(
    place, at_once
):
    bot = Batched()
    bot.act = None  # act_batch is preferred
    assert place(bot) == place(Singly())
    assert max(bot.sizes) >= at_once and min(bot.sizes) > 0


def test_a_torch_bot_plays_the_games_of_the_same_network_as_a_policy_file(tmp_path):
    path = untrained_policy(GAME, tmp_path / "policy.safetensors")
    policy = load_policy(path)
    bot = Batched(lambda p: torch.tensor(policy.logits(p.observation(), p.action_mask())).argmax(1))
    mine, ours = (pe.evaluate(player, GAME, "pretrained", 100) for player in (bot, path))
    assert (mine.wins, mine.mean_length) == (ours.wins, ours.mean_length)


@pytest.mark.parametrize("place", PLACES)
def test_a_bot_may_play_on_the_positions_that_it_is_given(place):
    def vandal(positions):
        actions = positions.action_mask().argmax(axis=1)
        positions.apply(actions)
        return actions

    assert place(Batched(vandal)) == place(Batched())


def last_is_illegal(positions):
    masks = positions.action_mask()
    return [*masks.argmax(axis=1)[:-1], masks[-1].argmin()]


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (last_is_illegal, "is illegal for p"),
        (lambda p: [10**6] * len(p), "not a whole number from 0 to 173"),
        (lambda p: p.action_mask(), r"one for each row, not an array of int8 with shape"),
        (lambda p: torch.zeros(len(p), requires_grad=True), "not an array of float32"),
        (lambda p: [[0], [0, 1]], "inhomogeneous"),
        (lambda p: None, "not an array of object"),
        (lambda p: 1 / 0, "raised ZeroDivisionError"),
    ],
)
def test_a_wrong_answer_names_the_rows_position(place, answer, message):
    shown = []
    bot = Batched(lambda positions: answer(shown.append(positions) or positions))
    with pytest.raises(pe.BotError, match=f"Batched.act_batch as p.*{message}") as caught:
        place(bot)
    row, state = len(shown[0]) - 1 if answer is last_is_illegal else 0, caught.value.state
    assert f"in row {row} of {len(shown[0])}" in str(caught.value)
    moves = json.loads(str(caught.value).split("record: ")[1])["moves"]
    assert pe.Positions([replayed(state.game, moves)]).hashes() == shown[0][row].hashes()


def test_after_a_bot_fails_the_vector_env_wants_a_reset():
    bot = Batched()
    envs = gymnasium.make_vec(ID, 2, opponents=bot, seat=0)
    envs.reset(seed=0)
    usual, bot.answer = bot.answer, lambda positions: None
    with pytest.raises(pe.BotError):
        for _ in range(3):
            envs.step(envs.action_masks().argmax(axis=1))
    with pytest.raises(gymnasium.error.ResetNeeded):
        envs.step([0, 0])
    bot.answer = usual
    assert envs.reset()[1]["action_mask"].any(axis=1).all()


def test_a_batched_bot_with_reset_is_seeded_once_for_the_games_that_begin_together():
    class Sampler(Batched):
        resets = 0

        def reset(self, seed):
            rng, self.resets = np.random.default_rng(seed), self.resets + 1
            self.answer = lambda p: (p.action_mask() * rng.random(174)).argmax(axis=1)

    bot = Sampler()
    result = pe.evaluate(bot, GAME, games=40)
    assert bot.resets == 1 and max(bot.sizes) >= 20
    assert pe.evaluate(bot, GAME, games=40) == result


def test_a_wrapper_that_forwards_unknown_names_keeps_its_own_act():
    class Wrapper(Singly):
        inner = pe.make_bot("heuristic", GAME)

        def __getattr__(self, name):
            return getattr(self.inner, name)

    assert play_a_match(Wrapper()) == play_a_match(Singly()) != play_a_match("heuristic")
