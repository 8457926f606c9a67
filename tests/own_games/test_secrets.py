"""What a seat is given in a game with secrets, what is refused, and what `check` finds."""

import io
import itertools
import json
import pickle
import runpy
import shutil

import gymnasium
import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test, parallel_api_test

import pyramid_envs as pe
from pyramid_training import TD, load_config, resume, train
from tests.evaluation.support import run_here
from tests.own_games.conftest import EXAMPLES, succeeding
from tests.test_docs import run_python_of

DEALS = ["jack of hearts", "queen of hearts"], ["jack of hearts", "king of spades"]


def after(game, *moves):
    state = game.new_state()
    for move in moves:
        state.play(move)
    return state


@pytest.fixture
def edited(tmp_path_factory):
    def define(name, *edits):
        source = (EXAMPLES / f"{name}.py").read_text()
        for old, new in zip(edits[::2], edits[1::2], strict=True):
            assert old in source
            source = source.replace(old, new, 1)
        path = tmp_path_factory.mktemp("edited") / f"{name}.py"
        path.write_text(source)
        runpy.run_path(str(path))
        return pe.load(name)

    return define


def all_that_it_tells(seen):
    told = str(seen), repr(seen), seen._repr_svg_(), seen.history, seen.legal_moves()
    return *told, seen.chance_outcomes(), seen.observation().tolist(), pickle.dumps(seen)


def test_a_seat_is_told_the_same_whatever_the_other_holds(example):
    game = example("leduc")
    assert game.has_secrets and not example("pig").has_secrets
    for later in ([], ["raise"], ["raise", "call"], ["raise", "fold"]):
        one, other = (after(game, *deal, *later) for deal in DEALS)
        assert all_that_it_tells(one.seen_by(0)) == all_that_it_tells(other.seen_by(0))
        assert str(one.seen_by(1)) != str(other.seen_by(1))
        assert str(one.seen_by(None)) == str(other.seen_by(None))
        assert one.seen_by(0).history == ["jack of hearts", "?", *later]
        assert pickle.loads(pickle.dumps(one.seen_by(0))).history == one.seen_by(0).history


def test_a_view_is_only_for_reading_and_only_that_seats(example, tmp_path):
    state = after(example("leduc"), *DEALS[0])
    mine, theirs = state.seen_by(0), state.seen_by(1)
    assert mine.legal_moves() == ["call", "raise"] and theirs.legal_moves() == []
    misuses = [
        lambda: mine.copy().play("call"),
        lambda: mine.observation(1),
        lambda: mine.seen_by(1),
        lambda: mine.save(tmp_path / "game.json"),
        lambda: pe.Positions([mine]).children(),
        lambda: pe.Positions([theirs]).children(),
        lambda: pe.Positions([state]).seen_by().apply([1]),
        lambda: pe.env(state.game).reset(options={"state": mine}),
    ]
    for misuse in misuses:
        with pytest.raises(ValueError, match=r"only what|every move"):
            misuse()


# Only who won each prize is told. Hands are counts, which an illegal bid would take below 0.
FOG = (
    *("spent = stored(np.bool_", "spent = stored(np.uint8"),
    *(
        "    s.bid[s.turn] = card + 1",
        "    s.bid[s.turn] = card + 1\n    assert not s.spent[s.turn, card]",
    ),
    *(
        "if s.turn == 1 and seat == 1:\n        s.bid[0] = 0",
        "s.bid[1 - seat], s.spent[1 - seat] = 0, 0",
    ),
    *("CARDS = 4", "CARDS = 3"),
)


def test_a_history_tells_no_more_than_the_views_did(edited):
    game, histories = edited("goofspiel", *FOG), {}
    for mine, theirs in itertools.product(itertools.permutations((1, 2, 3)), repeat=2):
        state, views = game.new_state(), ()
        for prize, bids in enumerate(zip(mine, theirs, strict=True), 1):
            for move in (f"prize {prize}", *(f"bid {bid}" for bid in bids)):
                state.play(move)
                views += (str(state.seen_by(0)),)
                assert histories.setdefault(views, told := state.seen_by(0).history) == told
    assert after(game, "prize 1", "bid 2", "bid 2").seen_by(0).history[-1] == "bid 2"  # a tie
    assert after(game, "prize 1", "bid 3", "bid 2").seen_by(0).history[-1] == "?"


def test_among_too_many_deals_to_list_cards_that_are_played_are_still_named(edited):
    blanking = "s.hands[:] = np.where(s.hands == seat, seat, NOBODY)"
    hiding = f"def conceal(s, seat):\n    {blanking}\n\nHOLDERS ="
    game = edited("whist", "HOLDERS =", hiding, "min_players=", "conceal=conceal, min_players=")
    state, rng = game.new_state(), np.random.default_rng(0)
    while not state.is_over:
        state.apply(state.legal_actions()[0]) if state.legal_actions() else state.sample_chance(rng)
    told, whole = state.seen_by(0).history, state.history
    assert told[:20] == [name if n % 4 == 0 else "?" for n, name in enumerate(whole[:20])]
    assert all(
        told[n] == whole[n] for n in range(20, 40) if n % 4 != 3
    )  # the fourth clears the trick


PEEKING = (
    *("view[-3], view[-2]", "view[0] = s.bid[0] == 4\n    view[-3], view[-2]"),
    "def conceal",
    "def beat_it(s, legal, count, ratings):\n    for i in range(count):\n"
    "        ratings[i] = legal[i] == s.bid[0]\n\ndef conceal",
    *("conceal=conceal", "conceal=conceal, rate_actions=beat_it"),
)


def test_a_games_own_functions_cannot_peek_but_a_critic_can(edited):
    game = edited("goofspiel", *PEEKING)
    states = [after(game, "prize 2", bid) for bid in ("bid 1", "bid 4")]
    assert len({state.observation().tobytes() for state in states}) == 1
    assert len(np.unique(pe.Positions(states).observation(), axis=0)) == 1
    assert {pe.make_bot("heuristic", game).act(state) for state in states} == {0}
    env = pe.env(game)
    env.reset(options={"state": states[1]})
    assert env.state_space.contains(env.state()) and env.state()[game.observation_size] == 1
    assert env.observe("player_1")["observation"][0] == 0


def test_the_default_heuristic_does_not_try_its_moves(example):
    winning = after(example("leduc"), *DEALS[0], "call", "call", "jack of spades", "call", "raise")
    assert {pe.make_bot("heuristic", winning.game, n).act(winning) for n in range(30)} == {0, 1, 2}


class Spy:
    def __init__(self):
        self.others_cards = []

    def note(self, positions):
        others = positions.observation(1 - positions.current_player)
        self.others_cards += positions.game.unflatten(others)["ranks"][:, 0, 1:].sum(1).tolist()
        return positions.action_mask().argmax(axis=1)

    def act(self, state):
        assert state.history[1 - state.current_player] == "?"
        return int(self.note(pe.Positions([state]))[0])


class BatchSpy(Spy):
    act_batch = Spy.note


@pytest.mark.parametrize("kind", [Spy, BatchSpy])
def test_a_bot_gets_only_its_seats_view_wherever_it_plays(example, kind):
    game, spy = example("leduc"), kind()
    pe.evaluate(spy, game, spy, games=8)
    gymnasium.make("pyramid/leduc-v0", opponents=spy, seat=1).reset(seed=0)
    gymnasium.make_vec("pyramid/leduc-v0", 4, opponents=spy, seat=1).reset(seed=0)
    assert len(spy.others_cards) > 20 and not any(spy.others_cards)


def test_one_seats_env_renders_that_seats_view(example):
    example("leduc")
    env = gymnasium.make("pyramid/leduc-v0", seat=1, render_mode="ansi")
    env.reset(seed=0)
    assert env.render() == str(env.game_state.seen_by(1)) != str(env.game_state)
    envs = gymnasium.make_vec("pyramid/leduc-v0", 1, seat=0, render_mode="ansi")
    envs.reset(options={"state": (start := after(env.game, *DEALS[0]))})
    assert envs.render() == (str(start.seen_by(0)),)


def test_what_would_cheat_is_refused(example, tmp_path, monkeypatch, capsys):
    game = example("leduc")
    cheats = [
        lambda: pe.make_bot("mcts", game),
        lambda: pe.make_bot("search:10:heuristic", game),
        lambda: pe.Search(game, lambda positions: (None, positions.returns())),
        lambda: pe.evaluate("random", game, less_luck=True),
        lambda: TD("MlpPolicy", game),
        lambda: load_config({"game": "leduc", "algorithm": "td"}),
    ]
    for cheat in cheats:
        with pytest.raises(ValueError, match=r"would cheat at Leduc.*(PPO|ppo|more games)"):
            cheat()
    after(game, *DEALS[0], "call").save(record := tmp_path / "game.json")
    assert "would cheat" in run_here(monkeypatch, capsys, "review", str(record))[1]
    assert [*pe.analyse(game, games=50).ladder] == ["heuristic against random"]


def test_an_undeclared_secret_is_found_and_named(edited):
    game = edited("goofspiel", "conceal=conceal,", "")
    for use in (pe.check_game, lambda game: TD("MlpPolicy", game).learn(1)):
        with pytest.raises(ValueError, match=r"differ in s\.bid look the same to p1.*conceal=None"):
            use(game)
    with pytest.raises(ValueError, match="seems to have a secret"):
        load_config({"game": "goofspiel", "algorithm": "td"})
    with pytest.raises(ValueError, match=r"differ in s\.cards look"):
        pe.check_game(edited("leduc", "conceal=conceal,", ""), games=5)
    pe.check_game(open_game := edited("goofspiel", "conceal=conceal", "conceal=None"), games=5)
    assert not open_game.has_secrets


@pytest.mark.parametrize(
    ("blanking", "problem"),
    [
        ("s.spent[:] = False", "hides from p0 what its own legal moves depend on"),
        ("s.turn = 0", "changed s.player, s.turn"),
    ],
)
def test_a_conceal_that_hides_too_much_is_found(edited, blanking, problem):
    game = edited("goofspiel", "def conceal(s, seat):", f"def conceal(s, seat):\n    {blanking}")
    with pytest.raises(ValueError, match=rf"conceal \(goofspiel.py, line \d+\) {problem}"):
        pe.check_game(game, games=5)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["leduc", "goofspiel"])
def test_the_examples_pass_our_checks_and_pettingzoos(example, name):
    pe.check_game(game := example(name), games=20)
    api_test(pe.env(game), 100)
    parallel_api_test(pettingzoo.make("parallel", f"pyramid/{name}-v0"), 100)


def test_sealed_bids_are_made_in_one_parallel_step(example):
    env = pe.parallel_env(example("goofspiel"), on_illegal="raise")
    env.reset(seed=0)
    for mine, theirs in [(1, 0), (2, 1), (3, 2), (0, 3)]:
        with pytest.raises(pe.IllegalMoveError):
            env.step({"player_0": mine})
        seen, rewards, *_ = env.step({"player_0": mine, "player_1": theirs})
        assert seen["player_1"]["action_mask"].sum() == 3 - theirs
    assert env.agents == [] and rewards == {"player_0": 1, "player_1": -1}
    seen, _ = pe.parallel_env(example("leduc")).reset(seed=0)
    assert [each["action_mask"].sum() for each in seen.values()] == [2, 0]
    with pytest.raises(ValueError, match="no simultaneous moves"):
        pe.parallel_env("freeze_tag")


def test_a_bare_config_trains_a_policy_that_samples(example, tmp_path, monkeypatch, capsys):
    state = after(example("leduc"), *DEALS[0])
    config = load_config({"game": "leduc", "total_timesteps": 1})
    assert config.opponents == {"latest": 1} and not config.evaluation.deterministic
    run = train(config, tmp_path / "run", {"num_envs": 8, "evaluation.games": 4}, quiet=True)
    for deterministic, count in [(None, 2), (True, 1)]:
        bot = pe.make_bot(run, state.game, 0, deterministic=deterministic)
        assert len({bot.act(state) for _ in range(40)}) == count
    words = "eval", str(run), "--games", "4", "--exploitability", "--json", "-"
    results = json.loads(succeeding(monkeypatch, capsys, *words))
    assert not results["deterministic"]
    assert results["exploitability"] * 13 == pytest.approx(2.37, abs=0.2)  # barely trained


def test_the_terminal_shows_each_person_only_their_own(example, monkeypatch, capsys):
    example("leduc")
    monkeypatch.setattr("sys.stdin", io.StringIO("hint\nquit\n"))
    said = succeeding(monkeypatch, capsys, "play", "leduc", "--seed", "0")
    assert said.count("chance: ?") == said.count(" of ") == 1
    example("goofspiel")
    monkeypatch.setattr("sys.stdin", io.StringIO("\nbid 3\n\nquit\n"))
    said = succeeding(monkeypatch, capsys, "play", "goofspiel", "--seat", "0", "--seat", "1")
    on_screen = said.rpartition("\033[2J")[2]
    assert "p0: ?" in on_screen and "bid: p0 0, p1 0" in on_screen and "p0: bid" not in said


def test_the_code_on_its_page_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(EXAMPLES, "examples/games")
    run_python_of("docs/secrets.md")


def test_the_final_temperature_sharpens_the_policy_once(tmp_path):
    config = {
        "game": "freeze_tag",
        "total_timesteps": 1,
        "num_envs": 4,
        "evaluation": {"against": []},
    }
    runs = [
        train(config, tmp_path / str(x), {"final_temperature": x}, quiet=True) for x in (1, 0.5)
    ]
    state = after(pe.load("freeze_tag"), "roll s")
    resume(runs[1], quiet=True)
    plain, sharp = (pe.make_bot(x, state.game).probabilities(pe.Positions([state])) for x in runs)
    assert not np.allclose(sharp, plain, atol=1e-6)
    np.testing.assert_allclose(sharp, plain**2 / (plain**2).sum(), atol=1e-6)
