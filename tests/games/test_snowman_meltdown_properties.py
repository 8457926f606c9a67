"""What holds throughout any game of Snowman Meltdown."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import pyramid_envs as pe
from pyramid_envs.games.snowman_meltdown import rules
from pyramid_envs.games.snowman_meltdown.board import SUITS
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
        elif s.phase != rules.SET_UP:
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
            assert np.all((view >= 0) & (view <= game._observation_high))
        if state.legal_actions():
            assert bot.act(state) in state.legal_actions()
        if step % 10 == 0 or state.is_over:
            assert str(state)
            assert all(state.action_name(action) for action in range(game.num_actions))


def rebuild(view, me):
    """The position's own fields, from one seat's observation alone."""
    n = len(view["turn"])
    seats = (me + np.arange(n)) % n
    s = pe.load("snowman_meltdown", num_players=n).new_state()._position
    tiles = view["tiles"].reshape(16, 2, 4).argmax(axis=2)
    s.tile[:] = 4 * tiles[:, 0] + tiles[:, 1]
    s.turn, s.phase = seats[view["turn"].argmax()], rules.MOVING + view["phase"].argmax()
    for row, seat in enumerate(seats):
        s.suit[seat], s.coins[seat] = view["suit"][row].argmax(), view["coins"][row]
        s.clock[seat] = view["clock"][row].sum()
        counts = view["snowmen"][:, :, row].reshape(16, 3).T.ravel()
        for slot, snowman in enumerate(np.repeat(np.arange(16, 64), counts)[::-1]):
            s.snowmen[seat, slot] = snowman
            if view["slots"][row, slot, 3]:
                s.field[seat] = rules.cell_of(snowman)
            if view["slots"][row, slot, 4]:
                s.landing = rules.cell_of(snowman)
        if view["held_up"][row].any():
            s.victim, s.victim_height = seat, view["held_up"][row].argmax() + 1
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


def cells_held(state, seat):
    snowmen = state._position.snowmen[seat]
    return {CELL_NAMES[cell] for cell in rules.cell_of(snowmen[snowmen != rules.GONE])}


@settings(max_examples=8)
@given(move_choices())
def test_what_is_shown_of_a_move_comes_true(choices):
    for state in chosen_walk(pe.load("snowman_meltdown"), choices):
        s, me = state._position, state.current_player
        if state.is_over or s.phase != rules.MOVING:
            continue
        shown = seen(state, me)["moves"].reshape(rules.MELT, -1)
        legal = state.action_mask()[: rules.MELT] == 1
        assert not shown[~legal].any()
        for action in np.flatnonzero(legal)[::3]:
            move = state.action_name(action)
            after = play(state.copy(), move)
            strikes = [name for name in after.legal_moves() if name.startswith("attack")]
            head = f"attack p{1 - me} 1"
            if head in strikes:
                after.play(head)
            mine, theirs = cells_held(after, me), cells_held(after, 1 - me)
            free_danger, danger = (cells_reached(after, 1 - me, paid) for paid in (0, 1))
            reach = cells_reached(after, me, 0)
            expected = {
                0: coins(after) == coins(state),
                1: bool(strikes),
                2: head in strikes,
                4: move[-2:] in free_danger,
                5: not mine & free_danger,
                6: not mine & danger,
                7: mine & free_danger <= reach,
                10: len(reach & theirs),
                11: len(reach),
            }
            assert {fact: shown[action, fact] for fact in expected} == expected
