"""`Positions` does for many rows what `State` does for one."""

import copy
import pickle
from collections import defaultdict
from functools import cache

import numpy as np
import pytest

import pyramid_envs as pe
from pyramid_envs.engine.internals import bytes_of, definition_of
from tests.support import play, random_walk

TABLES = [(name, {}) for name in pe.list_games()]
TABLES += [(name, {"num_players": definition_of(pe.load(name)).max_players}) for name, _ in TABLES]
TABLES += [("snowman", {"num_players": 3, "variant": "piggyback"})]
GAME = pe.load("freeze_tag")


@cache
def sample(table):
    """States from the start to the end of a whole game and of a truncated one, for each game."""
    name, options = TABLES[table]
    options = options | {"version": 0}
    groups = []
    for limit in (600, 5):
        walk = [s.copy() for s in random_walk(pe.load(name, **options, max_decisions=limit), 1)]
        groups.append(walk[: -3 : len(walk) // 25 | 1] + walk[-3:])
    return groups


@pytest.fixture(
    params=[(table, cut) for table in range(len(TABLES)) for cut in (0, 1)],
    ids=lambda p: f"{TABLES[p[0]][0]}-{TABLES[p[0]][1].get('num_players', 2)}{'-cut' * p[1]}",
)
def states(request):
    table, cut = request.param
    return sample(table)[cut]


@pytest.fixture
def three():
    return pe.Positions([play(GAME.new_state(), f"roll {dice}") for dice in ("s", "m", "sm")])


def same(first, second):
    return first.game == second.game and np.array_equal(bytes_of(first), bytes_of(second))


def player_of(state):
    return pe.OVER if state.is_over else state.current_player


def test_every_member_agrees_with_state(states):
    positions, game = pe.Positions(states), states[0].game
    assert (len(positions), positions.game) == (len(states), game)
    assert {pe.CHANCE, pe.OVER, 0} <= {max(min(player_of(s), 0), pe.OVER) for s in states}
    assert positions.current_player.tolist() == [player_of(s) for s in states]
    assert positions.is_over.tolist() == [s.is_over for s in states]
    assert positions.is_truncated.tolist() == [s.is_truncated for s in states]
    assert positions.returns().tolist() == [s.returns() for s in states]
    assert np.array_equal(positions.action_mask(), [s.action_mask() for s in states])
    movers = [s.observation(max(player_of(s), 0)) for s in states]
    assert np.array_equal(positions.observation(), movers)
    last = game.num_players - 1
    assert np.array_equal(positions.observation(last), [s.observation(last) for s in states])
    seats = np.arange(len(states), dtype=np.uint8) % game.num_players
    mixed = positions.observation(seats, np.float32)
    assert mixed.dtype == np.float32
    assert np.array_equal(mixed, list(map(pe.State.observation, states, seats)))


def test_children_are_every_move_of_state(states):
    positions, game = pe.Positions(states), states[0].game
    children = positions.children()
    facts = zip(children.parent, children.move, children.probability, strict=True)
    named = [
        (row, states[row].action_name(m) if player_of(states[row]) >= 0 else game.chance_name(m), p)
        for row, m, p in facts
    ]
    assert named == [
        (row, move, chance)
        for row, state in enumerate(states)
        for move, chance in (
            state.chance_outcomes() | dict.fromkeys(state.legal_moves(), 1)
        ).items()
    ]
    expected = [play(states[row].copy(), move) for row, move, _ in named]
    assert same(children.positions, pe.Positions(expected))
    assert same(positions, pe.Positions(states))


def test_apply_agrees_with_state(states):
    deciding = [s.copy() for s in states if s.legal_actions()]
    positions, actions = pe.Positions(deciding), [s.legal_actions()[-1] for s in deciding]
    positions.apply(actions)
    for state, action in zip(deciding, actions, strict=True):
        state.apply(action)
    assert same(positions, pe.Positions(deciding))


def test_sample_chance_moves_only_rows_of_chance_and_follows_its_generator(states):
    before, first, again = (pe.Positions(states) for _ in range(3))
    first.sample_chance(np.random.default_rng(0))
    again.sample_chance(np.random.default_rng(0))
    settled = before.current_player != pe.CHANCE
    assert pe.CHANCE not in first.current_player
    assert same(first[settled], before[settled])
    assert same(first, again)


def test_sample_chance_draws_each_outcome_as_often_as_it_should():
    start = pe.Positions([GAME.new_state()])
    children, drawn = start.children(), start[np.zeros(20_000, int)]
    drawn.sample_chance(np.random.default_rng(0))
    shares = (drawn.hashes()[:, None] == children.positions.hashes()).mean(axis=0)
    assert shares == pytest.approx(children.probability, abs=0.01)


@pytest.mark.parametrize("table", range(len(TABLES)))
def test_hashes_are_equal_exactly_where_a_seat_sees_the_same(table):
    positions = pe.Positions([s for s in sample(table)[0] if s.legal_actions()])
    for _ in range(4):  # deep enough for different orders of moves to meet
        positions = positions[:: len(positions) // 400 + 1].children().positions
    positions = positions[positions.current_player >= 0]
    views = positions.observation(0)
    by_hash, by_view = defaultdict(set), defaultdict(set)
    for digest, view in zip(positions.hashes().tolist(), map(bytes, views), strict=True):
        by_hash[digest].add(view)
        by_view[view].add(digest)
    assert max(map(len, by_hash.values())) == max(map(len, by_view.values())) == 1


def test_hashes_leave_out_the_decision_count(states):
    later = states[-4].copy()
    later._position.decisions += 1
    first, second = pe.Positions([states[-4], later]).hashes()
    assert first == second and first.dtype == np.uint64


@pytest.mark.parametrize(
    ("rows", "picked"),
    [
        (1, [1]),
        (np.int8(-1), [2]),
        ([2, 0, 2, -3], [2, 0, 2, 0]),
        (np.array([2, 1], np.uint64), [2, 1]),
        (range(1, 3), [1, 2]),
        (slice(None, None, -2), [2, 0]),
        (slice(1, 99), [1, 2]),
        ([True, False, True], [0, 2]),
        ([], []),
    ],
    ids=str,
)
def test_rows_are_read_and_written_as_in_numpy(three, rows, picked):
    hashes, start = three.hashes(), pe.Positions([GAME.new_state()])
    assert three[rows].hashes().tolist() == hashes[picked].tolist()
    three[rows] = start
    hashes[picked] = start.hashes()
    assert three.hashes().tolist() == hashes.tolist()


def test_rows_can_be_set_from_the_same_positions_and_iterated(three):
    hashes = three.hashes()
    three[[1, 2, 0]] = three
    assert [row.hashes().item() for row in three] == hashes[[2, 0, 1]].tolist()


def test_no_rows_are_no_trouble(three):
    none = three[:0]
    none.apply([])
    none.sample_chance(np.random.default_rng(0))
    assert none.observation().shape == none.observation([]).shape == (0, GAME.observation_size)
    assert (none.action_mask().shape, none.returns().shape) == ((0, GAME.num_actions), (0, 2))
    assert len(none.hashes()) == len(none.is_over) == len(none.children().positions) == 0


def lent(positions):
    """As Ray sends it: the arrays go apart from the pickle, and arrive read-only."""
    buffers = []
    data = pickle.dumps(positions, protocol=5, buffer_callback=buffers.append)
    return pickle.loads(data, buffers=[buffer.raw().toreadonly() for buffer in buffers])


@pytest.mark.parametrize(
    "clone",
    [copy.copy, copy.deepcopy, lambda p: pickle.loads(pickle.dumps(p)), lent, lambda p: p[:]],
)
def test_a_copy_is_equal_and_independent(three, clone):
    twin, hashes = clone(three), three.hashes()
    assert same(twin, three)
    twin.apply(twin.action_mask().argmax(axis=1))
    twin[0] = twin[1]
    assert (three.hashes() == hashes).all() and (twin.hashes() != hashes).all()


def test_nothing_is_shared_with_the_states_or_with_what_is_handed_out(states):
    state = next(s for s in states if s.legal_actions()).copy()
    positions, untouched = pe.Positions([state]), pe.Positions([state])
    state.apply(state.legal_actions()[0])
    for member in ("current_player", "is_over", "is_truncated"):
        getattr(positions, member)[...] = 1
    for method in ("returns", "observation", "action_mask", "hashes"):
        getattr(positions, method)()[...] = 1
    assert same(positions, untouched)


@pytest.mark.parametrize(
    "rows",
    [3, -4, [0, 3], 2**63, 10**30, 1.0, [0.0], "0", None, True, [True], [[0]], (0, 1), ...],
    ids=repr,
)
def test_a_wrong_row_raises_and_changes_nothing(three, rows):
    before = three[:]
    with pytest.raises(IndexError, match=r"no row|rows must be"):
        three[rows]
    with pytest.raises(ValueError, match=r"no row|rows must be"):
        three[rows] = pe.Positions([GAME.new_state()])
    assert same(three, before)


@pytest.mark.parametrize("last", [0, -1, 174, 2**16, 2**63 - 1, 10**30, 0.5, None], ids=repr)
def test_one_wrong_action_stops_them_all(three, last):
    before, good = three[:], three.action_mask().argmax(axis=1).tolist()
    wrong = good[2] + last if last == 2**16 else last
    with pytest.raises(pe.IllegalMoveError, match=r"row 2: .*legal: |3 integers"):
        three.apply([*good[:2], wrong])
    for misshapen in (good[:2], [good], good[0], [True] * 3):
        with pytest.raises(pe.IllegalMoveError, match="3 integers, one for each row"):
            three.apply(misshapen)
    assert same(three, before)


def test_apply_needs_a_seat_to_move_in_every_row(states):
    deciding = next(s for s in states if s.legal_actions())
    for other, why in [(states[0], "chance is to move"), (states[-1], "the game is over")]:
        positions = pe.Positions([deciding, other])
        with pytest.raises(pe.IllegalMoveError, match=f"row 1: .*{why}"):
            positions.apply([deciding.legal_actions()[0]] * 2)
        assert same(positions, pe.Positions([deciding, other]))


@pytest.mark.parametrize("seats", [2, -1, [0, 1], [0, 1, 2], [[0, 1, 0]], 0.0, True, "0"], ids=repr)
def test_a_wrong_seat_is_refused(three, seats):
    with pytest.raises(ValueError, match="seats must be one seat or 3, from 0 to 1"):
        three.observation(seats)


def test_other_wrong_arguments_are_named(three):
    for not_states in ([], GAME.new_state(), [GAME.new_state(), GAME], "freeze_tag", three):
        with pytest.raises(ValueError, match="a list of one or more states"):
            pe.Positions(not_states)
    with pytest.raises(ValueError, match="dtype"):
        three.observation(dtype=bool)
    with pytest.raises(ValueError, match="default_rng"):
        three.sample_chance(0)
    with pytest.raises(ValueError, match="only to Positions"):
        three[0] = GAME.new_state()
    with pytest.raises(ValueError, match="2 positions into 3 rows"):
        three[:] = three[:2]
    with pytest.raises(ValueError, match="a chance outcome must be"):
        GAME.chance_name(99)


@pytest.mark.parametrize("other", [pe.load("snowman"), pe.load("freeze_tag", num_players=3)])
def test_another_game_is_refused_and_an_equal_one_is_not(three, other):
    before = three[:]
    with pytest.raises(ValueError, match=r"expected positions of .*num_players=2"):
        pe.Positions([GAME.new_state(), other.new_state()])
    with pytest.raises(ValueError, match="expected positions of"):
        three[0] = pe.Positions([other.new_state()])
    assert same(three, before)
    three[0] = pe.Positions([pe.load("freeze_tag").new_state(), GAME.new_state()])[0]


@pytest.mark.parametrize("rows", [np.broadcast_to(0, 10**15), range(10**15)], ids=type)
def test_more_rows_than_fit_in_memory_are_refused_before_any_is_read(three, rows):
    with pytest.raises(ValueError, match=r"needs about .* GiB"):
        three[rows]


def test_results_that_do_not_fit_in_memory_are_refused(three, monkeypatch):
    many = three[np.zeros(1000, int)]
    monkeypatch.setattr("pyramid_envs.parallel.hardware.total_memory", lambda: 100_000)
    states = [GAME.new_state()] * 1000
    for call in (many.children, many.observation, many.action_mask, lambda: pe.Positions(states)):
        with pytest.raises(ValueError, match=r"needs about .* GiB"):
            call()
