"""The options that play the designers' own words: `assemble_first` and `exact_points`."""

import json
import pickle

import numpy as np
import pytest

import pyramid_envs as pe
from pyramid_envs.bots.optimal import solution_for
from pyramid_envs.evaluation.tournaments.round_robin import RoundRobin
from pyramid_envs.games import GAMES, OURS, registration
from pyramid_envs.nn.shipped import PRETRAINED
from tests.games import martianopoly_positions, snowman_positions
from tests.support import play, random_walk

each_option = pytest.mark.parametrize(
    ("name", "option"), [("snowman", "assemble_first"), ("martianopoly", "exact_points")]
)


@pytest.mark.parametrize("variant", ["basic", "piggyback"])
def test_only_a_whole_snowman_may_move_onto_the_finish(variant):
    def rolled_one(*layout):
        return snowman_positions.position(layout, 1, variant=variant, assemble_first=True)

    assert rolled_one(27, 26, 5).legal_moves() == ["move belly", "move head"]
    assert rolled_one(27, 27, 25).legal_moves() == ["move head"]
    assert "move bottom" in rolled_one(26, 25, 5).legal_moves()
    assert play(rolled_one(27, 27, 27), "move bottom").returns() == [1, -1]


def test_each_ending_has_a_solution_of_its_own():
    games = (pe.load("snowman", circuit_length=8, assemble_first=on) for on in (False, True))
    assert len({solution_for(game).first_seat_chance for game in games}) == 2


def exactly(*hands, **table):
    return martianopoly_positions.position(*hands, exact_points=True, **table)


def test_you_must_collect_as_much_as_can_be_had():
    nests = {0: "r3", 1: "y2", 2: "g2"}
    state = play(exactly("", "", squares=[24], nests=nests), "roll 1 3")
    assert state.legal_moves() == ["collect 1", "collect 2"]  # a 3 would leave 1, with no 1 on top
    assert play(state, "collect 1").legal_moves() == ["collect 2"]


def test_you_may_rob_anyone_but_must_take_as_much_as_can_be_had():
    state = play(exactly("", "r3 y2 g2", "b1", squares=[24]), "roll 1 3")
    assert state.legal_moves() == ["rob p1", "rob p2"]
    assert play(state, "rob p1").legal_moves() == ["take y2", "take g2"]


def test_where_some_allowance_must_lapse_the_least_does():
    state = play(exactly("", "r3 y3 g2 b2", squares=[20]), "roll 4 4", "rob p1", "take r3")
    assert state.legal_moves() == ["take y3", "take g2", "take b2"]
    state = play(exactly("", "r3 y3 g2", squares=[24]), "roll 1 3", "rob p1")
    assert state.legal_moves() == ["take r3", "take y3"]


def test_you_must_pay_exactly_if_you_can_and_otherwise_may_pay_anything():
    def owing_five(hand):
        return play(exactly(hand, "", trees={2: "r2"}), "roll 1 2")

    assert owing_five("y1 y3 g2").legal_moves() == ["pay y3", "pay g2"]
    assert owing_five("y1 y3 g3").legal_moves() == ["pay y1", "pay y3", "pay g3"]


def most_points(state):
    """What the best line of play still takes of an allowance, or can pay without overpaying."""
    s, results = state._position, []
    for move in state.legal_moves():
        verb, named = move.split()
        points = int(s.nest[int(named)] if verb == "collect" else named[1])
        after = play(state.copy(), move)
        goes_on = after.legal_moves() and after._position.phase == s.phase
        rest = max(most_points(after).values()) if goes_on else 0
        results.append((move, points + rest if points <= s.amount else -99))
    return dict(results)


def test_exact_points_keeps_just_the_moves_that_trying_every_order_finds_best():
    narrowed = set()
    game = pe.load("martianopoly", version=0, nests=[20], max_decisions=120)
    for state in (state for seed in range(12) for state in random_walk(game, seed)):
        moves, s = state.legal_moves(), state._position
        verb = moves[0].split()[0] if moves else ""
        if verb in ("take", "pay") or (verb == "collect" and s.amount <= 4):
            trial = state.copy()
            trial._position.max_decisions = 1000
            reached = most_points(trial)
            best = [move for move in moves if reached[move] == max(reached.values())]
            is_free = verb == "pay" and max(reached.values()) < s.amount
            trial._position.exact_points = True
            assert trial.legal_moves() == (moves if is_free else best)
            if trial.legal_moves() != moves:
                narrowed.add(verb)
    assert narrowed >= {"take", "pay"}


@each_option
def test_the_option_is_on_by_default_from_version_1(name, option):
    default, first = pe.load(name), pe.load(name, version=0)
    assert default.version == 1 and first.options[option] is False
    assert default.options == first.options | {option: True}
    with pytest.raises(ValueError, match=option):
        pe.load(name, **{option: "yes please"})


def test_piggyback_and_the_other_games_are_as_they_were():
    assert not pe.load("snowman", variant="piggyback").options["assemble_first"]
    assert {name for name in OURS if pe.load(name).version} == {"snowman", "martianopoly"}


@pytest.mark.parametrize("name", OURS)
def test_versions_differ_in_their_default_options_alone(name):
    """A player fits any game with its own options, which is right only while this holds."""
    first, *later = (vars(registration(name, version).definition) for version in GAMES[name])
    assert all(each | {"own_options": ()} == first | {"own_options": ()} for each in later)


@pytest.mark.parametrize(
    ("text", "game"),
    [
        ("snowman", pe.load("snowman")),
        ("snowman(version=0)", pe.load("snowman", version=0)),
        ("snowman(variant=piggyback)", pe.load("snowman", variant="piggyback")),
        ("snowman(assemble_first=False)", pe.load("snowman", assemble_first=False)),
        (
            "snowman(variant=piggyback,assemble_first=True)",
            pe.load("snowman", variant="piggyback", assemble_first=True),
        ),
        ("martianopoly(version=0,players=3)", pe.load("martianopoly", version=0, num_players=3)),
    ],
)
def test_openspiel_has_the_same_defaults(text, game):
    import pyspiel

    import pyramid_envs.openspiel  # noqa: F401

    loaded = pyspiel.load_game(f"pyramid_{text}")
    assert loaded.game == pickle.loads(pickle.dumps(loaded)).game == game
    assert pyspiel.load_game(str(loaded)).game == game


@each_option
@pytest.mark.parametrize("bot", ["heuristic", "mcts:10", "pretrained", "expert:0"])
@pytest.mark.parametrize("version", [0, 1])
def test_every_bot_finishes_games_in_each_version(name, option, bot, version):
    result = pe.evaluate(bot, pe.load(name, version=version), "random", games=4, seed=0)
    assert (result.games, result.truncated) == (4, 0)


@each_option
def test_a_policy_file_without_the_key_is_for_the_default_of_its_version(name, option):
    file = PRETRAINED / name / {"snowman": "basic_v0"}.get(name, "two_players")
    file = file.with_suffix(".safetensors")
    pe.make_bot(file, pe.load(name, **{option: False}))
    with pytest.raises(ValueError, match=f"is for {option}=False, not {option}=True"):
        pe.make_bot(file, pe.load(name, **{option: True}))


@each_option
def test_a_record_keeps_it_and_one_without_the_key_means_the_default(name, option, tmp_path):
    path, state = tmp_path / "game.json", pe.load(name, version=0, **{option: True}).new_state()
    state.sample_chance(np.random.default_rng(0))
    state.save(path)
    assert pe.load_record(path).game == state.game
    record = json.loads(path.read_text())
    del record["options"][option]
    path.write_text(json.dumps(record))
    assert pe.load_record(path).game == pe.load(name, version=0)


@each_option
def test_a_tournament_with_it_has_a_folder_of_its_own(name, option, tmp_path):
    players = [(bot, bot) for bot in ("random", "heuristic")]
    off, on = (RoundRobin(players, pe.load(name, **{option: x}), 2, 0, True) for x in (False, True))
    assert off.usual_folder() != on.usual_folder()
    off.play(tmp_path, 1, None, False)
    with pytest.raises(ValueError, match=option):
        on.play(tmp_path, 1, None, False)
