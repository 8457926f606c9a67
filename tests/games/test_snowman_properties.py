"""What holds in every game of Snowman, on any board."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import pyramid_envs as pe
from pyramid_envs.engine import internals
from pyramid_envs.engine.internals import observation_high
from tests.games.snowman_positions import layout
from tests.support import chosen_walk, move_choices


@st.composite
def games(draw):
    length = draw(st.sampled_from([8, 12, 24, 64]))
    suns = set()
    for square in draw(st.lists(st.integers(0, length - 1), max_size=length)):
        if not suns & {(square - 1) % length, (square + 1) % length}:
            suns.add(square)
    return pe.load(
        "snowman",
        num_players=draw(st.integers(2, 4)),
        variant=draw(st.sampled_from(["basic", "piggyback"])),
        circuit_length=length,
        suns=list(suns),
        play_on=draw(st.booleans()),
        max_decisions=draw(st.sampled_from([150, 20])),
    )


def squares_of(state, seat):
    """The square under each of the seat's parts that is on the circuit."""
    length, entry = state.game.options["circuit_length"], int(state._position.entry[seat])
    return [(entry + p - 1) % length for p in layout(state, seat) if 0 < p <= length]


@given(games(), move_choices())
def test_parts_stay_in_order_never_lose_ground_and_never_share_with_an_opponent(game, choices):
    options, before = game.options, 0
    length = options["circuit_length"]
    for state in chosen_walk(game, choices):
        progress = state._position.progress.copy()
        assert (progress >= before).all() and (progress <= length + 4).all()
        assert (np.diff(progress) <= 0).all()
        before, occupants = progress, [-1] * length
        for seat in range(game.num_players):
            squares = squares_of(state, seat)
            for square in squares:
                assert occupants[square] in (-1, seat)
                occupants[square] = seat
            if options["variant"] == "basic":
                assert len(squares) <= 1 and not set(squares) & set(options["suns"])
        assert state._position.occupant[:length].tolist() == occupants


@given(games(), move_choices())
def test_a_seats_observation_gives_back_the_whole_position(game, choices):
    seats, length = game.num_players, game.options["circuit_length"]
    for step, state in enumerate(chosen_walk(game, choices)):
        s, me = state._position, step % seats
        seen = game.unflatten(state.observation(me))
        order, entry = np.roll(np.arange(seats), -me), int(s.entry[me])
        assert (seen["progress"].argmax(axis=2) == s.progress[order]).all()
        assert (seen["distance"] == length + 4 - s.progress[order]).all()
        assert (np.roll(seen["suns"], entry) == s.sunny[:length]).all()
        taken = ~np.isin(s.occupant[:length], [-1, me])
        assert (np.roll(seen["opponents"], entry) == taken).all()
        offsets = (seen["entry"].argmax(axis=1) + 1) * length // 4
        assert ((entry + offsets) % length == s.entry[order[1:]]).all()
        assert order[seen["turn"].argmax()] == s.turn
        assert seen["roll"] @ [1, 2, 3] == s.roll
        assert seen["effects"].any() == (state.current_player == me)


@given(games(), move_choices())
def test_the_observation_foretells_what_each_move_does(game, choices):
    finish = game.options["circuit_length"] + 4
    for state in chosen_walk(game, choices):
        for action in state.legal_actions()[-1:]:
            me, seen, moved = (
                state.current_player,
                game.unflatten(state.observation()),
                state.copy(),
            )
            moved.apply(action)
            before, after = np.array(layout(state, me)), np.array(layout(moved, me))
            gaps = -np.diff(after, prepend=finish)
            assert (seen["effects"][:, 0] == state.action_mask()).all()
            assert (seen["gain"][action] == after - before).all()
            assert (seen["gaps"][action].argmax(axis=1) == np.minimum(gaps, 7)).all()
            for name in ("suns", "opponents"):
                ahead = np.pad(seen[name], (0, 7))[after[:, None] + np.arange(3)]
                assert (seen[f"{name}_ahead"][action] == ahead).all()


@given(games(), move_choices())
def test_observations_the_heuristic_and_the_standing_are_sound_everywhere(game, choices):
    bot, estimates = pe.make_bot("heuristic", game, seed=0), np.zeros((1, game.num_players))
    for state in chosen_walk(game, choices):
        views = np.array([state.observation(seat) for seat in range(game.num_players)])
        assert ((views >= 0) & (views <= observation_high(game))).all()
        estimates[:, : state.game.num_players] = internals.estimates(pe.Positions([state]))
        assert abs(estimates.sum()) < 1e-9
        if state.legal_actions():
            assert bot.act(state) in state.legal_actions()
