import json

import gymnasium
import numpy as np
import pytest
import safetensors.numpy

import pyramid_envs as pe
from pyramid_envs.bots.seated_games import SeatedGames
from pyramid_envs.engine.internals import moves_of
from pyramid_envs.nn.policy import Policy
from pyramid_envs.nn.policy_file import HEADER_KEY, load_policy, save_policy
from tests.games.test_freeze_tag import position
from tests.support import play, random_walk

GAME = pe.load("freeze_tag")


@pytest.mark.parametrize("bot_name", ["random", "heuristic", "mcts:30", "mcts:1"])
@pytest.mark.parametrize("name", pe.list_games())
def test_bots_play_legal_moves_that_follow_from_their_seed(name, bot_name):
    game = pe.load(name, num_players=3, max_decisions=60)
    bot, twin = (pe.make_bot(bot_name, game, seed=4) for _ in range(2))
    for state in random_walk(game, 0):
        if state.legal_actions():
            before = state._bytes.tobytes()
            assert bot.act(state) == twin.act(state) in state.legal_actions()
            assert state._bytes.tobytes() == before


def test_a_bot_refuses_a_state_that_it_cannot_play():
    bot = pe.make_bot("heuristic", GAME)
    with pytest.raises(ValueError, match="no seat is to move"):
        bot.act(GAME.new_state())
    with pytest.raises(ValueError, match="for game='freeze_tag', not game='snowman'"):
        bot.act(play(pe.load("snowman").new_state(), "roll 1"))


@pytest.mark.parametrize("name", ["mcts:", "mcts:0", "mcts:many", "mcts:-3", "mcts:" + "9" * 30])
def test_a_bad_search_budget_is_refused(name):
    with pytest.raises(ValueError, match="simulations must be a whole number"):
        pe.make_bot(name, GAME)


def test_search_plans_two_decisions_of_one_turn():
    """The small must step off the medium before the medium can leave and win."""
    state = play(position(escaped=2, c5="S0/M0", a1="S0", a2="L1"), "roll sm")
    state._position.escaped[1] = 2
    bot = pe.make_bot("mcts:400", GAME, seed=0)
    while state.current_player == 0:
        state.apply(bot.act(state))
    assert state.returns() == [1, -1]


def test_search_stops_a_rival_who_is_about_to_win():
    state = position(b2="S0", a3="S0/M0", e3="L0/L0", d3="M0", c1="L1", a5="S1/S1", e5="M1")
    state._position.escaped[1] = 2
    play(state, "roll s")
    assert state.action_name(pe.make_bot("mcts", state.game, seed=0).act(state)) == "b2-c1"


def test_a_search_bot_cannot_foresee_the_dice():
    """Its choice in one position varies with its own lots, and never with the rolls to come."""

    def choices_and_next_rolls(shared):
        tables = SeatedGames(GAME, 64, [pe.make_bot("mcts:30", GAME)], seed=0, keep_moves=True)
        assert not np.isin(tables.bot_streams["state"], tables.dice["state"]).any()
        tables.positions[:] = pe.Positions([play(GAME.new_state(), "roll s")])
        tables.seating[:, 0] = 0
        getattr(tables, shared)[:] = getattr(tables, shared)[0]
        tables.advance(tables.rows)
        return [len({moves_of(tables.state(row))[i] for row in tables.rows}) for i in (0, 1)]

    choices, rolls = choices_and_next_rolls(shared="bot_streams")
    assert choices == 1 < rolls
    choices, rolls = choices_and_next_rolls(shared="dice")
    assert rolls == 1 < choices


def test_a_search_bot_does_not_disturb_the_dice():
    def rolls(opponents):
        env = gymnasium.make("pyramid/freeze_tag-v0", opponents=opponents, seat=0)
        env.reset(seed=1)
        for _ in range(8):
            env.step(env.action_masks().argmax())
        return [move for move in env.game_state.history if move.startswith("roll")][:8]

    assert rolls("mcts:50") == rolls("random")


@pytest.mark.parametrize(
    ("act", "message"),
    [(lambda self, state: 0, "is illegal for p0"), (lambda self, state: 1 / 0, "ZeroDivision")],
)
@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_a_failing_opponent_is_reported_with_the_record(make, act, message):
    env = make("pyramid/freeze_tag-v0", opponents=type("Mine", (), {"act": act})(), seat=1)
    with pytest.raises(pe.BotError, match=f"Mine as p0.*{message}") as caught:
        env.reset(seed=0)
    assert json.loads(str(caught.value).split("record: ")[1])["moves"] == caught.value.state.history
    assert len(caught.value.state.history) == 1


@pytest.fixture
def policy_file(tmp_path):
    rng = np.random.default_rng(0)

    def layers(outputs):
        shapes = [(8, GAME.observation_size), (outputs, 8)]
        return [
            (rng.normal(size=s).astype("f4") / 3, rng.normal(size=s[0]).astype("f4"))
            for s in shapes
        ]

    path = tmp_path / "policy.safetensors"
    save_policy(Policy(GAME, layers(GAME.num_actions), layers(1), "tanh"), path)
    return path


def test_a_policy_plays_its_likeliest_action_or_samples(policy_file):
    state = play(GAME.new_state(), "roll sm")
    chances = load_policy(policy_file).probabilities(state.observation(), state.action_mask())
    assert np.flatnonzero(chances).tolist() == state.legal_actions()
    assert pe.make_bot(policy_file.parent, GAME).act(state) == chances.argmax()
    sampler = pe.make_bot(str(policy_file), GAME, seed=0, deterministic=False)
    counts = np.bincount([sampler.act(state) for _ in range(3000)], minlength=GAME.num_actions)
    assert counts / 3000 == pytest.approx(chances, abs=0.03)


def test_a_policy_fits_only_its_own_options_apart_from_max_decisions(policy_file):
    assert pe.make_bot(policy_file, pe.load("freeze_tag", max_decisions=9))
    with pytest.raises(ValueError, match="for num_players=2, not num_players=3"):
        pe.make_bot(policy_file, pe.load("freeze_tag", num_players=3))


def test_built_in_names_win_over_paths(policy_file, monkeypatch):
    monkeypatch.chdir(policy_file.parent)
    policy_file.rename("random")
    assert type(pe.make_bot("random", GAME)).__name__ == "RandomBot"
    assert type(pe.make_bot("./random", GAME)).__name__ == "PolicyBot"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 5}, "newer pyramid-envs"),
        ({"version": 5}, "no version 5"),
        ({"actor": [9]}, r"actor\.0\.weight has shape"),
        ({"activation": "magic"}, "unknown activation"),
        ({"options": 3}, "not a usable policy file"),
    ],
)
def test_a_policy_with_a_wrong_header_is_refused(policy_file, changes, message):
    with safetensors.safe_open(policy_file, "np") as stored:
        header = json.loads(stored.metadata()[HEADER_KEY]) | changes
    tensors = safetensors.numpy.load(policy_file.read_bytes())
    policy_file.write_bytes(safetensors.numpy.save(tensors, {HEADER_KEY: json.dumps(header)}))
    with pytest.raises(ValueError, match=message):
        pe.make_bot(policy_file, GAME)


def test_a_cut_off_policy_file_is_refused(policy_file):
    policy_file.write_bytes(policy_file.read_bytes()[:-100])
    with pytest.raises(ValueError, match="not a usable policy file"):
        pe.make_bot(policy_file, GAME)
