"""Whether a user's rules do the same as plain Python as they do compiled."""

from typing import Any

import numpy as np

from pyramid_envs.engine.loops import calls, scripted
from pyramid_envs.engine.state import State
from pyramid_envs.jit.decorators import entry
from pyramid_envs.jit.rule_errors import Place, RuleError, blaming
from pyramid_envs.kit.defaults import CHANCE_COUNTER, CONCEALED_FOR
from pyramid_envs.kit.definition import MAX_MOVES
from pyramid_envs.kit.inputs import INPUTS
from pyramid_envs.kit.plain import plain
from pyramid_envs.kit.position import CHANCE, Array, Header, fields
from pyramid_envs.kit.seats import is_in

_ROUNDING = 1e-6  # floats may be added in another order


class PlainTwin:
    """Asks each of the user's own functions again, in a copy of a position."""

    def __init__(self, state: State) -> None:
        self._state, self._compiled = state, state.game._compiled
        self._parts = {} if self._compiled.is_plain else self._compiled.plain_parts

    def check_views(self, views: list[Array]) -> None:
        for seat, view in enumerate(views if "observe" in self._parts else ()):
            seen = np.zeros_like(view)
            self._ask("observe", self._concealed(seat), seat, seen)
            self._agree("observe", f"p{seat}'s view", view, seen)

    def make(self, move: int) -> None:
        """Make the move in the state, and see that plain Python makes the same of it."""
        s: Any = self._state._position
        part, copy = "apply_chance" if s.player == CHANCE else "apply_action", s.copy()
        self._state._make(move)
        if part in self._parts:
            self._ask(part, copy, move)
            set_by_us = ("decisions", CHANCE_COUNTER, *(fields(Header) if s.truncated else ()))
            for name in {*set_by_us} & {*s.dtype.names}:
                copy[name] = s[name]
            for name in s.dtype.names if copy.tobytes() != s.tobytes() else ():
                self._agree(part, f"s.{name}", s[name], copy[name])

    def check_listing(self, choices: list[int]) -> None:
        s: Any = self._state._position
        part = "chance_outcomes" if s.player == CHANCE else "legal_actions"
        if part in self._parts:
            limits = self._compiled.limits
            room = np.zeros(limits.actions + MAX_MOVES, np.int16)
            listed = np.sort(room[: self._ask(part, s.copy(), room)])
            if s.player == CHANCE and limits.chance_weights is not None:
                listed = listed[np.isin(listed, np.flatnonzero(limits.chance_weights))]
            self._agree(part, "the list", np.array(choices), listed)

    def check_advice(self, choices: list[int]) -> None:
        s: Any = self._state._position
        position, seats = self._state._bytes, self._state.game.num_players
        if "rate_actions" in self._parts and s.player != CHANCE:
            legal, again = np.array(choices, np.int16), np.zeros(len(choices))
            rated = np.zeros((1, self._state.game.num_actions))
            scripted.rate(self._compiled.rules, self._compiled.heuristic, position, rated)
            self._ask("rate_actions", self._concealed(int(s.player)), legal, len(legal), again)
            self._agree("rate_actions", "ratings", rated[0, legal], again)
        for seat in range(seats if "standing" in self._parts else 0):
            if is_in(s, seat):
                standing = _standing(self._compiled.heuristic, position, seat)
                self._agree(
                    "standing", f"p{seat}'s", standing, self._ask("standing", s.copy(), seat)
                )
        if "encode" in self._parts:
            inputs, theirs = np.zeros((2, seats), INPUTS)
            encode(self._compiled.encoder, position, inputs)
            self._ask("encode", s.copy(), theirs)
            for name in INPUTS.names or ():
                self._agree("encode", f"the inputs' {name}", inputs[name], theirs[name])

    def _concealed(self, seat: int) -> Any:
        """A copy of the position as that seat's functions get it."""
        seen: Any = self._state.seen_by(seat)._position
        if "conceal" in self._parts:
            self._ask("conceal", copy := self._state._position.copy(), seat)  # type: ignore[attr-defined]
            for name in {*seen.dtype.names} - {CONCEALED_FOR}:
                self._agree("conceal", f"s.{name}", seen[name], copy[name])
        return seen.copy()

    def _ask(self, part: str, *arguments: Any) -> Any:
        function = self._parts[part]
        with blaming(Place.of(function).file), np.errstate(all="ignore"):
            return function(*map(plain, arguments))

    def _agree(self, part: str, what: str, compiled: Any, python: Any) -> None:
        compiled, python = np.asarray(compiled), np.asarray(python)
        if compiled.shape == python.shape:
            if compiled.tobytes() == python.tobytes():
                return
            same = compiled == python
            if compiled.dtype.kind == "f":
                same = np.isclose(compiled, python, _ROUNDING, _ROUNDING**2, equal_nan=True)
            if same.all():
                return
            at = tuple(map(int, np.unravel_index(same.argmin(), same.shape)))
            what, compiled, python = f"{what}{list(at) or ''}", compiled[at], python[at]
        raise RuleError(
            f"{Place.of(self._parts[part])} does one thing compiled and another as plain Python: "
            f"{what} is {compiled.tolist()} compiled, and {python.tolist()} plain"
        )


@entry
def encode(encoder: calls.Encoder, position: Array, inputs: Array) -> None:
    calls.encode(encoder, calls.at(position, 0), inputs)


@entry
def _standing(heuristic: calls.Heuristic, position: Array, seat: int) -> float:
    return calls.standing(heuristic, calls.at(position, 0), seat)
