"""What stands between a user's rules and our loops, which trust what a rule gives them.

Each guard takes a user's function, and gives one to compile that also tests its promises.
It masks seats and moves to the bits that they have, from which LLVM sees that most checks pass.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pyramid_envs.jit.checked.operations import narrow
from pyramid_envs.jit.decorators import rule
from pyramid_envs.jit.rule_errors import BrokenPromise
from pyramid_envs.kit.definition import MAX_MOVES, Feature
from pyramid_envs.kit.inputs import MAX_INPUTS
from pyramid_envs.kit.machine import clear, copy_of, first_of, scratch
from pyramid_envs.kit.position import CHANCE, MAX_SEATS, OVER, Array, Header
from pyramid_envs.kit.seats import is_in
from pyramid_envs.kit.sets import has, only

MAX_CHANCE_MOVES = 100_000  # in a row
_SEAT_BITS, _MOVE_BITS = MAX_SEATS - 1, np.iinfo(np.int16).max
_SHORT_LIST = 16  # going through all its room is quicker than guessing where it ends


class Limits(NamedTuple):
    """Of one game, with its options."""

    actions: int
    most_moves: int
    outcomes: int
    inputs: int
    features: tuple[Feature, ...]
    high: Array  # of each entry of an observation
    chance_weights: Array | None


@rule
def _copy_if_rising(listed: Array, count: int, legal: Array, actions: int) -> bool:
    """Whether the actions are known and ascending, as in most games. If so, they are copied."""
    is_short = len(legal) <= _SHORT_LIST
    for i in range(len(legal) if is_short else 1):  # so the list rises on, if its last is known
        listed[count + i] = actions + i
    for i in range(len(legal) if is_short else count):
        legal[i] = listed[i]
        if listed[i] >= listed[i + 1]:
            return False
    return listed[0] >= 0


def legal_actions(function: Any, who: str, limits: Limits) -> Callable[..., Any]:
    actions, most = limits.actions, limits.most_moves
    room = actions + MAX_MOVES
    no_count = "{} must return how many actions it listed"
    none = "{} listed no action, though p{} is to move: end the game first, or offer a pass"
    too_many = (
        f"{{}} listed {{:,}} actions, and most_moves is {most:,} (its limit is {MAX_MOVES:,})"
    )
    unknown = f"{{}} listed the action {{}}, but actions are numbered from 0 to {actions - 1}"
    twice = "{} listed the action {} twice"

    def legal_actions(s: Header, legal: Array) -> int:
        listed, legal = scratch(np.int16, room), first_of(legal, most)
        count = narrow(function(s, listed))
        if count is None:
            raise BrokenPromise(no_count, who)
        if count < 1:
            raise BrokenPromise(none, who, s.player)
        if count > most:
            raise BrokenPromise(too_many, who, count)
        if not _copy_if_rising(listed, count, legal, actions):
            seen = scratch(np.bool_, actions)
            clear(seen)
            for i in range(count):
                if not 0 <= listed[i] < actions:
                    raise BrokenPromise(unknown, who, listed[i])
                if seen[listed[i]]:
                    raise BrokenPromise(twice, who, listed[i])
                seen[listed[i]], legal[i] = True, listed[i]
        return count

    return legal_actions


def chance_outcomes(function: Any, who: str, limits: Limits) -> Callable[..., Any]:
    names = limits.outcomes
    no_count = f"{{}} must return how many outcomes it listed, from 1 to {MAX_MOVES:,}"
    unknown = f"{{}} listed the outcome {{}}, but chance_names are numbered from 0 to {names - 1}"
    weightless = "{} listed only outcomes whose weight in chance_weights is 0"
    possible = np.ones(names, bool) if limits.chance_weights is None else limits.chance_weights > 0
    all_possible = bool(possible.all())

    def chance_outcomes(s: Header, outcomes: Array) -> int:
        count = narrow(function(s, outcomes))
        if count is None or not 1 <= count <= MAX_MOVES:
            raise BrokenPromise(no_count, who)
        for i in range(count):
            if not 0 <= outcomes[i] < names:
                raise BrokenPromise(unknown, who, outcomes[i])
        if all_possible:
            return count
        kept = 0
        for i in range(count):
            outcomes[kept] = outcomes[i]
            kept += possible[outcomes[i]]
        if not kept:
            raise BrokenPromise(weightless, who)
        return kept

    return chance_outcomes


_HEADER_FAULTS = (
    "",
    "{0} changed s.num_players, which is fixed",
    "{0} set s.winner or s.out, which only the endings may",
    "{0} set s.player after the game had ended: write `return win(s, seat)`",
    "{0} set s.player to CHANCE (-1), but the game has no chance_names",
    "{0} set s.player to {1}, which is neither CHANCE nor a seat from 0 to {3}",
    "{0} left s.player at {1}, a seat that is out",
    "{0} set s.turn to {2}, which is not a seat from 0 to {3}",
)


@rule
def header_fault(s: Header, seats: int, has_chance: bool) -> int:
    """The number of the promise in _HEADER_FAULTS that a move has broken, or 0."""
    if s.num_players != seats:
        return 1
    if s.winner >= seats or s.out >> seats:
        return 2
    if s.player != OVER:
        if s.seats_in < 2:
            return 3
        if s.player == CHANCE:
            if not has_chance:
                return 4
        elif not 0 <= s.player < seats:
            return 5
        elif not is_in(s, s.player):
            return 6
    return 0 if 0 <= s.turn < seats else 7


def check_start(s: Header, seats: int, has_chance: bool) -> None:
    if fault := header_fault(s, seats, has_chance):
        raise BrokenPromise(_HEADER_FAULTS[fault], "set_up", s.player, s.turn, seats - 1)


def apply_action(function: Any, who: str, limits: Limits) -> Callable[..., Any]:
    has_chance = limits.outcomes > 0

    def apply_action(s: Header, move: int) -> None:
        before = s.num_players, s.player, s.turn
        function(s, move & _MOVE_BITS)
        fault = header_fault(s, before[0], has_chance)
        if fault:
            player, turn = s.player, s.turn
            s.num_players, s.player, s.turn = before  # whoever catches the error may play on
            raise BrokenPromise(_HEADER_FAULTS[fault], who, player, turn, before[0] - 1)

    return apply_action


def apply_chance(function: Any, who: str, limits: Limits) -> Callable[..., Any]:
    move = rule(apply_action(function, who, limits))
    endless = f"{{}} left chance to move {MAX_CHANCE_MOVES:,} times in a row: it must set s.player"

    def apply_chance(s: Any, outcome: int) -> None:
        move(s, outcome)
        s.chance_moves_in_a_row = s.chance_moves_in_a_row + 1 if s.player == CHANCE else 0
        if s.chance_moves_in_a_row >= MAX_CHANCE_MOVES:
            raise BrokenPromise(endless, who)

    return apply_chance


def observe(function: Any, who: str, limits: Limits) -> Callable[..., Any]:
    high, size = limits.high.view(np.uint8), len(limits.high)
    names = tuple(feature.name for feature in limits.features)
    ends = np.cumsum([math.prod(feature.shape) for feature in limits.features])
    outside = "{} wrote {} to view[{}], in the feature {!r}, whose entries run from 0 to {}"

    def observe(s: Header, seat: int, view: Array) -> None:
        seen = first_of(view, size)
        function(s, seat & _SEAT_BITS, seen)
        fits = True
        for i in range(size):  # with no branch, so as to use vector instructions
            fits &= np.uint8(seen[i]) <= high[i]
        if not fits:
            feature = 0
            for i in range(size):
                while i >= ends[feature]:
                    feature += 1
                if np.uint8(seen[i]) > high[i]:
                    raise BrokenPromise(outside, who, seen[i], i, names[feature], high[i])

    return observe


def conceal(function: Any, who: str, limits: Limits) -> Callable[..., Any]:
    """A copy notes whom it has been concealed for, since a second call might blank more."""
    public = "{} changed s.player, s.turn or another field of the header, which all seats can see"

    def conceal(s: Any, seat: int) -> None:
        if not has(s.concealed_for, seat):
            before = s.num_players, s.player, s.turn, s.out, s.decisions
            function(s, seat & _SEAT_BITS)
            if (s.num_players, s.player, s.turn, s.out, s.decisions) != before:
                raise BrokenPromise(public, who)
            s.concealed_for |= only(seat)

    return conceal


def keeping_secrets(part: str, guarded: Any, conceal: Any) -> Callable[..., Any]:
    """In a game with secrets: a seat's parts get a concealed copy, and the moves refuse one."""
    for_reading = "this position holds only what one seat sees, so it cannot be played on"

    def observe(s: Header, seat: int, view: Array) -> None:
        seen = copy_of(s)
        conceal(seen, seat)
        guarded(seen, seat, view)

    def rate_actions(s: Header, legal: Array, count: int, ratings: Array) -> None:
        seen = copy_of(s)
        conceal(seen, s.player)
        guarded(seen, legal, count, ratings)

    def apply(s: Any, move: int) -> None:
        if s.concealed_for:
            raise BrokenPromise(for_reading)
        guarded(s, move)

    def list_moves(s: Any, moves: Array) -> int:
        if s.concealed_for and (s.player == CHANCE or not has(s.concealed_for, s.player)):
            raise BrokenPromise(for_reading)
        return guarded(s, moves)

    wrappers: dict[str, Any] = {"observe": observe, "rate_actions": rate_actions}
    wrappers |= dict.fromkeys(("apply_action", "apply_chance"), apply)
    wrappers |= dict.fromkeys(("legal_actions", "chance_outcomes"), list_moves)
    return wrappers.get(part, guarded)


def rate_actions(function: Any, who: str, limits: Limits) -> Callable[..., Any]:
    not_finite = "{} rated the action {} as {}, which is not a finite number"

    def rate_actions(s: Header, legal: Array, count: int, ratings: Array) -> None:
        listed = scratch(np.int16, MAX_MOVES)  # a copy, since our loops go on to use the list
        for i in range(count):
            listed[i], ratings[i] = legal[i], 0.0
        function(s, listed[:count], count, ratings[:count])
        for i in range(count):
            if not math.isfinite(ratings[i]):
                raise BrokenPromise(not_finite, who, legal[i], ratings[i])

    return rate_actions


def standing(function: Any, who: str, limits: Limits) -> Callable[..., Any]:
    not_finite = "{} must return a finite number"

    def standing(s: Header, seat: int) -> float:
        value = narrow(function(s, seat & _SEAT_BITS))
        if value is None or not math.isfinite(value):
            raise BrokenPromise(not_finite, who)
        return value

    return standing


def encode(function: Any, who: str, limits: Limits) -> Callable[..., Any]:
    known = limits.inputs
    too_many = f"{{}} listed {{}} inputs for one seat, and the limit is {MAX_INPUTS}"
    unknown = f"{{}} listed the input {{}}, but input_count is {known:,}"
    not_finite = "{} gave an input or a standing that is not a finite number"

    def encode(s: Header, inputs: Array) -> None:
        for seat in range(s.num_players):
            inputs[seat].standing = 0.0
        function(s, inputs[: s.num_players])
        for seat in range(s.num_players):
            told, total = inputs[seat], inputs[seat].standing
            if not 0 <= told.count <= MAX_INPUTS:
                raise BrokenPromise(too_many, who, told.count)
            for i in range(told.count):
                total += told.value[i]
                if told.index[i] >= known:
                    raise BrokenPromise(unknown, who, told.index[i])
            if not math.isfinite(total):
                raise BrokenPromise(not_finite, who)

    return encode
