"""A language model's seat, with plain functions in the model's place."""

import re
import runpy
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import pyramid_envs as pe
from pyramid_envs.bots.fingerprints import bot_fingerprint
from pyramid_envs.engine.parsing import named_actions
from pyramid_envs.games import GAMES, OURS

EXAMPLES = Path(__file__).parents[2] / "examples"


def rolled():
    """Its legal moves are b1-a1, b1-a2, b1-b2 and b1-c2."""
    state = pe.load("freeze_tag").new_state()
    state.play("roll s")
    return state


def first_listed(prompt):
    return f"I choose **{re.findall(r'(?m)^- (.*)', prompt.partition('## Your move')[2])[0]}**."


class Scripted:
    def __init__(self, *answers):
        self.answers, self.prompts = list(answers), []

    def __call__(self, prompt):
        self.prompts.append(prompt)
        return self.answers.pop(0)


@pytest.fixture(scope="module")
def leduc():
    before = set(GAMES)
    runpy.run_path(str(EXAMPLES / "games" / "leduc.py"))
    yield pe.load("leduc")
    for name in GAMES.keys() - before:
        del GAMES[name]


@pytest.mark.parametrize(
    "text",
    [
        "b1-b2",
        "I play B1-B2.",
        "**b1-b2**\n",
        "`b1 - b2`, yes: b1\N{EN DASH}b2!",
        '{"move": "b1-b2"}',
        r"b1\-b2",
        "**b1**-**b2**",
        "我选择b1-b2",
        "c1-c2 is not open, so b1-b2",
    ],
)
def test_a_move_is_found_among_other_words(text):
    state = rolled()
    assert state.action_name(state.parse(text)) == "b1-b2" and state.history == ["roll s"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no legal move; the legal ones are b1-a1, b1-a2"),
        ("c1-c2", "no legal move"),
        ("b1-b22 or ab1-b2 or b1-b2-b3", "no legal move"),
        ("b1-b2 or b1-a2", "several legal moves: b1-a2, b1-b2"),
        ("I won't play b1-b2.", "no legal move"),
        ("Not b1-b2; I play b1-b3", "no legal move"),
        ("Not b1-b2 but b1-a2", "several legal moves"),
        (None, "takes text"),
    ],
)
def test_a_text_must_name_just_one(text, cause):
    with pytest.raises(pe.IllegalMoveError, match=cause):
        rolled().parse(text)


def test_nothing_is_parsed_for_chance():
    with pytest.raises(pe.IllegalMoveError, match="chance is to move"):
        pe.load("freeze_tag").new_state().parse("roll s")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("So, take y3.", ["take y3"]),
        ("Take y3 on k2", ["take y3 on k2"]),
        ("take y3 on r1", []),
        ("take y3 on b9", []),
        ("Bid: 10", ["bid 10"]),
        ("bid 10", ["bid 10"]),
        ("bid 1.5", []),
        ("I go -1.", ["-1"]),
        ("I go 1.", ["1"]),
        ("then Bb4", ["Bb4"]),
        ("then BB4", ["Bb4", "bb4"]),
    ],
)
def test_a_name_is_not_taken_for_one_that_it_holds(text, named):
    legal = ["take y3", "take y3 on k2", "bid 1", "bid 10", "-1", "1", "Bb4", "bb4"]
    names = dict(enumerate([*legal, "take y3 on r1"]))
    assert [names[x] for x in named_actions(text, names, range(len(legal)))] == named


@pytest.mark.parametrize("name", OURS)
def test_every_legal_move_is_read_back(name):
    state, rng = pe.load(name).new_state(), np.random.default_rng(0)
    for _ in range(60):
        if state.current_player == pe.CHANCE:
            state.sample_chance(rng)
        elif not state.is_over:
            action = int(rng.choice(state.legal_actions()))
            assert state.parse(f"My move: {state.action_name(action).upper()}.") == action
            state.apply(action)
    assert "## Rules" in state.game.rules and "## Moves" in state.game.rules


def test_the_rules_have_this_games_options_and_nothing_of_how_bots_play():
    rules = pe.load("snowman", num_players=3, variant="piggyback").rules
    assert "`num_players` is `3`" in rules and '`variant` is `"piggyback"`' in rules
    assert not re.search("## (Observation|The heuristic)|<!--|!\\[", rules)


def test_the_prompt_holds_the_rules_the_position_and_the_moves():
    state, ask = rolled(), Scripted("b1-c2")
    assert state.action_name(pe.TextBot(ask).act(state)) == "b1-c2"
    (prompt,) = ask.prompts
    assert prompt.startswith(state.game.rules) and str(state) in prompt
    assert "chance: roll s" in prompt and all(f"- {x}\n" in prompt for x in state.legal_moves())


def test_a_prompt_shows_only_what_the_seat_sees(leduc):
    def prompt(mine, theirs):
        state = leduc.new_state()
        state.play(list(state.chance_outcomes())[mine])
        state.play(list(state.chance_outcomes())[theirs])
        return pe.TextBot(str).prompt(state)

    assert prompt(0, -1) == prompt(0, 1) != prompt(-1, 1)
    assert "chance: ?" in prompt(0, 1) and "## Rules" in leduc.rules
    bot = pe.TextBot(first_listed)
    assert pe.evaluate(bot, leduc, "random", 4).games == 4 and bot.asked > bot.unreadable == 0


def test_an_unreadable_answer_is_asked_for_again_and_then_counted():
    state, ask = rolled(), Scripted("b1-a1 or b1-a2", "b1-a2", "pass", None)
    bot = pe.TextBot(ask)
    assert state.action_name(bot.act(state)) == "b1-a2" and bot.unreadable == 0
    assert ask.prompts[1].startswith(ask.prompts[0]) and "several legal moves" in ask.prompts[1]
    assert bot.act(state) in state.legal_actions()
    assert (bot.asked, bot.unreadable, len(ask.prompts)) == (2, 1, 4)


def test_forced_moves_are_not_asked_for_and_random_ones_repeat():
    prompts, game = [], pe.load("snowman", circuit_length=8)
    bot = pe.TextBot(prompts.append, retries=0)
    identity = bot_fingerprint(other := pe.TextBot(str.upper))
    assert pe.evaluate(bot, game, "random", 4) == pe.evaluate(other, game, "random", 4)
    assert all(x.partition("## Your move")[2].count("\n- ") > 1 for x in prompts)
    assert bot.unreadable == len(prompts) > 0 and bot_fingerprint(other) == identity


def test_the_games_of_a_vector_env_share_its_counts():
    bot = pe.TextBot(lambda _: "", retries=0)
    envs = gymnasium.make_vec("pyramid/freeze_tag-v0", 4, opponents=bot, seat=1)
    envs.reset(seed=0)
    assert bot.unreadable >= 4


def test_a_fault_of_the_model_is_no_move():
    with pytest.raises(pe.BotError, match="must return text, not 3"):
        pe.evaluate(pe.TextBot(lambda _: 3), "freeze_tag", "random", 2)
    with pytest.raises(ValueError, match="ask must be a function"):
        pe.TextBot("gpt")
    with pytest.raises(ValueError, match="retries must be"):
        pe.TextBot(str, retries=-1)


@pytest.mark.full
def test_the_examples_model_answers_alike_with_its_cache_and_without():
    example = runpy.run_path(str(EXAMPLES / "language_model.py"))
    cached, fresh = (example["LocalModel"](example["MODEL"]) for _ in range(2))
    cached("Answer in one word. What is the capital of Italy?")
    question = "Answer in one word. What is the capital of France?"
    assert cached(question) == fresh(question) and "Paris" in fresh(question)
    bot, state = pe.TextBot(cached), rolled()
    assert bot.act(state) in state.legal_actions() and bot.asked == 1
