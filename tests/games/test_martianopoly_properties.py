"""What holds in every position of Martianopoly, whatever the options and the moves."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pyramid_envs as pe
from pyramid_envs.engine import internals
from pyramid_envs.engine.internals import observation_high
from pyramid_envs.games.martianopoly import heuristic, rules
from pyramid_envs.games.martianopoly.board import LOT_BESIDE, NONE
from pyramid_envs.games.martianopoly.pieces import CENTRE
from pyramid_envs.kit.seats import next_seat_in
from tests.support import chosen_walk, move_choices, random_walk

SIZES = np.array([1, 2, 3])
RENT = np.array([0, 3, 5, 6])
SAMPLES = [
    {},
    {"num_players": 3, "nests": [20]},
    {"num_players": 4, "nests": [4, 4, 3, 3, 2, 2, 1, 1]},
]


@st.composite
def games(draw):
    cuts = sorted(draw(st.lists(st.integers(0, 20), max_size=7)))
    return pe.load(
        "martianopoly",
        num_players=draw(st.integers(2, 4)),
        nests=[high - low for low, high in pairwise([0, *cuts, 20])],
        max_decisions=draw(st.sampled_from([300, 40, 1])),
    )


def decisions(options, seeds=range(3)):
    game = pe.load("martianopoly", max_decisions=300, **options)
    return (state for seed in seeds for state in random_walk(game, seed) if state.legal_actions())


def lots_in(members):
    return [[bool(lots >> lot & 1) for lot in range(20)] for lots in members.tolist()]


@given(games(), move_choices())
def test_no_piece_appears_or_vanishes_and_every_tally_agrees(game, choices):
    nests = np.pad(game.options["nests"], (0, 8 - len(game.options["nests"])))
    for state in chosen_walk(game, choices):
        s = state._position
        hands, coloured = s.hand.reshape(5, 8, 3), s.colour == np.arange(8)[:, None]
        on_lots = (s.nest[:, None] >= SIZES) | (s.tree[:, None] >= 4 - SIZES)
        counted = hands.sum(axis=0) + coloured.astype(int) @ on_lots + s.unlaid[:, None]
        assert (counted == nests[:, None]).all() and hands.min() >= 0
        assert not (s.nest * s.tree).any()
        assert (s.points == hands @ SIZES).all() and (s.wealth == s.points.sum(axis=1)).all()
        assert (s.sizes == hands.sum(axis=1)).all() and (s.rents == coloured @ RENT[s.tree]).all()
        assert (s.held == (s.hand > 0) @ (1 << np.arange(24))).all()
        assert lots_in(s.lots) == coloured.tolist()
        assert lots_in(s.nests[1:]) == (s.nest == SIZES[:, None]).tolist()
        assert lots_in(s.trees[1:]) == (s.tree == SIZES[:, None]).tolist()
        assert bool(s.choices) == (s.phase < rules.ROLL)
        assert not any(s.wealth[seat] for seat in range(4) if s.out >> seat & 1)


@settings(max_examples=12)
@given(games(), move_choices())
def test_every_position_can_be_observed_rated_and_named(game, choices):
    bot = pe.make_bot("heuristic", game, seed=0)
    estimates = np.zeros((1, 4))
    for state in chosen_walk(game, choices):
        for seat in range(game.num_players):
            view = state.observation(seat)
            assert view.min() >= 0 and (view <= observation_high(game)).all()
        if state.legal_actions():
            assert bot.act(state) in state.legal_actions()
        estimates[:, : state.game.num_players] = internals.estimates(pe.Positions([state]))
        assert estimates.sum() == pytest.approx(0)
    names = {state.action_name(action) for action in range(game.num_actions)}
    assert len(names) == game.num_actions


@pytest.mark.parametrize("options", SAMPLES)
def test_the_movers_observation_gives_back_all_that_affects_play(options):
    for state in decisions(options):
        s, n, me = state._position, state.game.num_players, state.current_player
        view = state.game.unflatten(state.observation())
        seats = [(me + steps) % n for steps in range(n)]
        hands = s.hand.reshape(5, 8, 3)[:, : s.colours]
        assert view["phase"].argmax() == s.phase and view["turn"][0]
        assert view["amount"] @ np.arange(1, 9) == s.amount
        assert view["partner"].tolist() == [holder == s.partner for holder in [*seats, CENTRE]]
        assert view["doubles"][0] == (s.roll[0] == s.roll[1])
        assert (view["hand"] == hands[[*seats, CENTRE]]).all()
        assert (SIZES @ view["lot_height"] == [s.nest, s.tree]).all()
        assert (np.arange(1, s.colours + 1) @ view["lot_colour"] - 1 == s.colour).all()
        for (out, *misses), square, seat in zip(view["status"], view["square"], seats, strict=True):
            assert out == s.out >> seat & 1
            assert out or (sum(misses), square.argmax()) == (s.misses[seat], s.square[seat])


def rent_for(s, seat, lot):
    """Read from the rules afresh, without the tables that the observation uses."""
    if lot == NONE or not s.tree[lot]:
        return 0
    height, colour = s.tree[lot], s.colour[lot]
    adds = height < 3 and s.hand[seat, 3 * colour + 2 - height]
    owns = s.points[seat, colour] > np.delete(s.points[:CENTRE, colour], seat).max()
    return 0 if adds or owns else RENT[height]


def lots_reached(s, seat):
    """The lot at the end of each of the sixteen throws, those to corners aside."""
    lots = [LOT_BESIDE[(s.square[seat] + a + b) % 28] for a in range(1, 5) for b in range(1, 5)]
    return np.array([lot for lot in lots if lot != NONE])


def leads(s, seat):
    return (s.points[seat] - np.delete(s.points[:CENTRE], seat, axis=0).max(axis=0))[: s.colours]


@pytest.mark.parametrize("options", SAMPLES)
def test_the_outlook_seen_counts_the_sixteen_throws(options):
    for state in decisions(options, seeds=[0]):
        s, me = state._position, state.current_player
        view = state.game.unflatten(state.observation())
        mine, theirs = lots_reached(s, me), lots_reached(s, next_seat_in(s, me))
        owed = [rent_for(s, me, lot) for lot in mine]
        earned = (RENT[s.tree[theirs]] * (leads(s, me)[s.colour[theirs]] > 0)).tolist()
        for row, (lots, rents) in enumerate([(mine, owed), (theirs, earned)]):
            nests, trees = np.count_nonzero(s.nest[lots]), s.colour[lots[s.tree[lots] > 0]]
            assert view["prospects"][row].tolist() == [nests, *map(rents.count, RENT[1:])]
            assert (view["exposure"][:, row] == np.bincount(trees, minlength=s.colours)).all()
        assert heuristic.expected_rent(s, me) == sum(owed) / 16


@pytest.mark.parametrize("options", SAMPLES)
def test_the_summaries_seen_agree_with_the_position(options):
    for state in decisions(options, seeds=[0]):
        s, n, me = state._position, state.game.num_players, state.current_player
        view = state.game.unflatten(state.observation())
        rents, ahead, coloured = s.rents[: s.colours], leads(s, me), view["lot_colour"]
        stakes = [ahead > 0, (ahead > -3) & (ahead <= 0), rents == rents.max()]
        assert (view["lot_stakes"] == np.array(stakes) @ coloured).all()
        assert (view["lead"] == np.eye(15)[ahead.clip(-7, 7) + 7]).all()
        assert (view["trees"] == coloured @ (s.tree[:, None] == [1, 2])).all()
        assert (view["rents"] == rents).all()
        assert (view["wealth"] == s.wealth[[*np.roll(range(n), -me), CENTRE]].clip(0, 40)).all()
        lot = LOT_BESIDE[s.square[me]]
        if s.phase <= rules.TAKE and lot != NONE:
            here = [*np.eye(20)[lot], *coloured[:, lot] * s.tree[lot], rent_for(s, me, lot)]
            assert view["here"].tolist() == here
        else:
            assert not view["here"].any()


def least_waste(amount, offered, phase, first=SIZES):
    """Try every order of sizes. `offered` counts the 1s, 2s and 3s."""
    results = []
    for points in first if amount > 0 else []:
        if offered[points - 1] and (points <= amount or phase == rules.PAY):
            left = offered - (SIZES == points) + (SIZES == points - 1) * (phase == rules.COLLECT)
            results.append(least_waste(amount - points, left, phase))
    return min(results, default=abs(amount))


def test_the_waste_seen_is_the_least_that_any_order_of_pieces_leaves():
    wastes = set()
    for state in decisions({"num_players": 3}):
        s = state._position
        if s.phase in (rules.COLLECT, rules.TAKE, rules.PAY):
            tops = (s.nest == SIZES[:, None]).sum(axis=1)
            giver = s.turn if s.phase == rules.PAY else s.partner
            offered = tops if s.phase == rules.COLLECT else s.sizes[giver]
            seen = state.game.unflatten(state.observation())["waste"]
            for points in SIZES[(offered > 0) & ((SIZES <= s.amount) | (s.phase == rules.PAY))]:
                assert seen[points - 1] == least_waste(s.amount, offered, s.phase, [points])
                wastes.add(seen[points - 1])
    assert wastes == {0, 1, 2}
