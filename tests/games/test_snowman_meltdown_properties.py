"""What holds throughout any game of Snowman Meltdown."""

import re

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import pyramid_envs as pe
from pyramid_envs.engine.internals import observation_high
from pyramid_envs.games.snowman_meltdown import rules
from pyramid_envs.games.snowman_meltdown.board import SUITS
from pyramid_envs.games.snowman_meltdown.position import SET_UP
from pyramid_envs.kit.sets import has
from tests.games.snowman_meltdown_positions import CELL_NAMES, coins, seen
from tests.support import chosen_walk, move_choices, play

games = st.builds(
    lambda n, suits, limit: pe.load(
        "snowman_meltdown", num_players=n, suits=suits[:n], max_decisions=limit
    ),
    st.integers(2, 4),
    st.permutations(SUITS),
    st.sampled_from([2000, 2000, 2000, 30]),
)


def pieces(state):
    return int(rules.height_of(state._position.snowmen).sum())


@given(games, move_choices())
def test_pieces_and_coins_leave_only_as_the_rules_say(game, choices):
    before = None
    for state in chosen_walk(game, choices):
        s, now = state._position, (pieces(state), sum(coins(state)))
        if s.decisions:
            verb = state.history[-1].split()[0]
            melted, spent = np.subtract(before, now)
            assert melted == (verb in ("melt", "attack", "refuse"))
            assert spent in {"field": [1], "move": [0, 1]}.get(verb, [0])
        elif s.phase != SET_UP:
            assert now == (12 * game.num_players, 6 * game.num_players)
        assert min(coins(state)) >= 0
        assert s.clock.max() <= rules.CLOCK_LIMIT
        for seat in range(game.num_players if s.decisions else 0):
            assert s.snowmen[seat].any() == (state.returns()[seat] >= 0)
        before = now


@given(games, move_choices())
def test_every_seat_has_a_view_in_bounds_and_the_bot_a_legal_move(game, choices):
    bot = pe.make_bot("heuristic", game, seed=0)
    for step, state in enumerate(chosen_walk(game, choices)):
        for seat in range(game.num_players):
            view = state.observation(seat)
            assert np.all((view >= 0) & (view <= observation_high(game)))
        if state.legal_actions():
            assert bot.act(state) in state.legal_actions()
        if step % 10 == 0 or state.is_over:
            assert str(state)
            assert all(state.action_name(action) for action in range(game.num_actions))


def cell_in(plane):
    return plane.argmax() if plane.any() else rules.NONE


def rebuild(view, me):
    """The position's own fields, from one seat's observation alone."""
    n = len(view["coins"])
    seats = (me + np.arange(n)) % n
    s = pe.load("snowman_meltdown", num_players=n).new_state()._position
    s.tile[:] = (4 * view["tile_suits"].argmax(axis=0) + view["tile_values"].argmax(axis=0)).ravel()
    s.phase, s.landing = rules.MOVING + view["phase"].argmax(), cell_in(view["cells"][0])
    for row, seat in enumerate(seats):
        suit, clock, held_up, turn, has_coins = np.split(view["seats"][row], [4, 7, 10, 11])
        s.suit[seat], s.clock[seat], s.coins[seat] = suit.argmax(), clock.sum(), view["coins"][row]
        assert has_coins.tolist() == [s.coins[seat] > i for i in range(5)]
        s.field[seat] = cell_in(view["fields"][row])
        snowmen = np.repeat(np.arange(16, 64), view["snowmen"][row].ravel())[::-1]
        s.snowmen[seat, : len(snowmen)] = snowmen
        assert view["pieces"][row] == rules.height_of(snowmen).sum()
        if turn.any():
            s.turn = seat
        if held_up.any():
            s.victim, s.victim_height = seat, held_up.argmax() + 1
    return s


@given(games, move_choices())
def test_the_movers_observation_holds_the_whole_position(game, choices):
    fields = "tile snowmen suit coins clock field turn phase landing victim victim_height"
    for state in chosen_walk(game, choices):
        if state.legal_actions():
            rebuilt = rebuild(seen(state, state.current_player), state.current_player)
            for field in fields.split():
                assert np.array_equal(rebuilt[field], state._position[field]), field


def cells_reached(state, seat, with_coins):
    """Where the seat could land if it were its move and there were no force fields."""
    state = state.copy()
    s = state._position
    s.field[:] = rules.NONE
    s.coins[seat] *= with_coins
    rules.begin_turn(s, seat)
    return {move[-2:] for move in state.legal_moves() if move.startswith("move")}


def cells_held(state, seat, height=None):
    snowmen = state._position.snowmen[seat]
    chosen = rules.height_of(snowmen) == height if height else snowmen != rules.GONE
    return {CELL_NAMES[cell] for cell in rules.cell_of(snowmen[chosen])}


def opposing(cells_of, state, me, *arguments):
    others = [seat for seat in range(state.game.num_players) if seat != me]
    return set().union(*(cells_of(state, seat, *arguments) for seat in others))


def named(plane):
    return {CELL_NAMES[cell] for cell in np.flatnonzero(plane)}


@settings(max_examples=12)
@given(games, move_choices())
def test_what_is_shown_of_cells_and_slots_is_true(game, choices):
    for state in chosen_walk(game, choices):
        if not state.legal_actions():
            continue
        s, me = state._position, state.current_player
        view, fields = seen(state, me), seen(state, me)["fields"]
        theirs, heads = opposing(cells_held, state, me), opposing(cells_held, state, me, 1)
        dangers = [opposing(cells_reached, state, me, paid) for paid in (0, 1)]
        reaches = [cells_reached(state, me, paid) for paid in (0, 1)]
        assert list(map(named, view["cells"][1:])) == [theirs, heads, *dangers, reaches[0]]

        exposed = [cells_held(state, me) & danger - named(fields[0]) for danger in dangers]
        assert view["exposed"].tolist() == [
            *(len(cells) > count for cells in exposed for count in (0, 1)),
            *(bool(theirs & reach - named(fields[1:].any(axis=0))) for reach in reaches),
        ]
        for snowman, shown in zip(s.snowmen[me].tolist(), view["slots"].tolist(), strict=True):
            cell, height = rules.cell_of(snowman), rules.height_of(snowman)
            ways = {CELL_NAMES[to] for to in range(16) if has(s.free_reach[me, cell], to)}
            facts = [True, height > 1, height > 2, *(CELL_NAMES[cell] in c for c in exposed)]
            assert shown == ([*facts, bool(ways & theirs), bool(ways)] if height else [0] * 7)


@settings(max_examples=12)
@given(games, move_choices())
def test_what_is_shown_of_a_move_comes_true(game, choices):
    for state in chosen_walk(game, choices):
        me = state.current_player
        if not state.legal_actions():
            continue
        shown = seen(state, me)["moves"].reshape(rules.MELT, -1)
        legal = state.action_mask()[: rules.MELT] == 1
        assert not shown[~legal].any()
        for action in np.flatnonzero(legal)[::3]:
            after = play(state.copy(), state.action_name(action))
            if after._position.phase == rules.STRIKING:
                kills = [name for name in after.legal_moves() if re.fullmatch("attack p. 1", name)]
                play(after, *kills[:1])
            mine, theirs = cells_held(after, me), opposing(cells_held, after, me)
            free_danger, danger = (opposing(cells_reached, after, me, paid) for paid in (0, 1))
            reach = cells_reached(after, me, 0)
            assert shown[action].tolist() == [
                coins(after) == coins(state),
                not mine & free_danger,
                not mine & danger,
                mine & free_danger <= reach,
                min(len(reach & theirs), 4),
                len(reach),
            ]
