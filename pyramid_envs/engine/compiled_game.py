"""A game's definition as machine code."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import types

from pyramid_envs.engine import guards
from pyramid_envs.engine.loops import calls
from pyramid_envs.engine.meter import METER
from pyramid_envs.engine.uncompiled import uncompiled
from pyramid_envs.jit.checked.arrays import record_type
from pyramid_envs.jit.decorators import address_of, rule
from pyramid_envs.jit.rule_errors import Place, RuleError, is_users
from pyramid_envs.kit import defaults
from pyramid_envs.kit.definition import GameDefinition, Options
from pyramid_envs.kit.limits import COMPILED_PARTS
from pyramid_envs.kit.plain import plain_constant
from pyramid_envs.kit.position import Array, fields, layout
from pyramid_envs.parallel.forks import cached_property
from pyramid_envs.user_code.copying import copy_with_globals

_SIGNATURES = {
    "chance_outcomes": calls.LISTING,
    "apply_chance": calls.MOVING,
    "legal_actions": calls.LISTING,
    "apply_action": calls.MOVING,
    "observe": calls.OBSERVING,
    "conceal": calls.MOVING,
    "rate_actions": calls.RATING,
    "standing": calls.STANDING,
    "encode": calls.ENCODING,
}


class CompiledGame:
    """Pass a part to a loop that uses `loops.calls`. Each is compiled when first asked for.

    A function from outside our package is compiled with checks and behind a guard; or, if
    `plain`, it stays Python behind the same guard.
    """

    def __init__(self, given: GameDefinition[Any], options: Options, plain: bool = False) -> None:
        self.definition = game = defaults.completed(given, options)
        self.layout = layout(game.position)
        assert not callable(game.features)
        highs = [np.broadcast_to(f.high, f.shape).ravel() for f in game.features]
        self.limits = guards.Limits(
            actions=sum(group.size for group in game.action_groups(options)),
            most_moves=game.most_moves,
            outcomes=len(game.chance_names),
            inputs=game.input_count,
            features=tuple(game.features),
            high=np.concatenate(highs).astype(np.int8),
            chance_weights=None
            if game.chance_weights is None
            else np.array(game.chance_weights, float),
        )
        self.is_plain, self.has_secrets = plain, callable(given.conceal)
        for part in filter(None, (getattr(given, part) for part in COMPILED_PARTS)):
            rule(part)  # so that one may call another

    @cached_property
    def rules(self) -> calls.Rules:
        weights = self.limits.chance_weights
        return calls.Rules(
            self.layout.itemsize,
            self._address("chance_outcomes", defaults.no_outcomes),
            self._address("apply_chance", defaults.no_chance),
            self._address("legal_actions"),
            self._address("apply_action"),
            0 if weights is None else self._compile(defaults.weigher(weights), calls.RATING),
            METER.switch,
        )

    @cached_property
    def plain_rules(self) -> calls.PlainRules:
        return np.array(self.rules, np.int64)

    @cached_property
    def observer(self) -> calls.Observer:
        return calls.Observer(self._address("observe"))

    @cached_property
    def concealer(self) -> calls.Concealer:
        """0 where the game has no secrets."""
        return calls.Concealer(self._address("conceal") if self.has_secrets else 0)

    @cached_property
    def heuristic(self) -> calls.Heuristic:
        if self.definition.rate_actions is None and not self.has_secrets:
            rating = defaults.wins_in_one(rule(self._guarded("apply_action")))
            rate_actions = self._compile(rating, calls.RATING, checked=True)
        else:
            rate_actions = self._address("rate_actions", defaults.all_alike)
        return calls.Heuristic(rate_actions, self._address("standing", defaults.even_standing))

    @cached_property
    def encoder(self) -> calls.Encoder:
        """0 where the game has no crafted inputs."""
        return calls.Encoder(self._address("encode") if self.definition.encode else 0)

    @cached_property
    def hashed_bits(self) -> Array:
        """The bits of a position that bear on play, as 64-bit words."""
        bits = np.zeros(self.layout.itemsize, np.uint8)
        places: Any = self.layout.fields
        for name, part in fields(self.definition.position).items():
            kind, offset = places[name]
            bits[offset : offset + kind.itemsize] = 255 * part.bears_on_play
        return bits.view(np.uint64)

    @cached_property
    def plain_parts(self) -> dict[str, Callable[..., Any]]:
        """The user's own compiled parts, for Python to call with a position from `kit.plain`."""
        parts = {part: getattr(self.definition, part) for part in COMPILED_PARTS}
        own = {
            part: function for part, function in parts.items() if function and is_users(function)
        }
        return copy_with_globals(own, plain_constant)

    @property
    def _announced(self) -> str:
        """Plain rules are not compiled, but only our calls to them, so that goes unannounced."""
        return "" if self.is_plain else self.definition.title

    def _address(self, part: str, default: Any = None) -> int:
        function, signature = getattr(self.definition, part), _SIGNATURES[part]
        if function is None:  # it reads only the header, so all games share its code
            return address_of(default, signature, self._announced)
        if not is_users(function):
            return self._compile(function, signature)
        try:
            return self._compile(self._guarded(part), signature, checked=True)
        except numba.TypingError:  # in the guard, since the function's own errors are RuleErrors
            wanted = "a number" if signature.return_type == types.float64 else "its list's length"
            raise RuleError(f"{Place.of(function)} must return {wanted}") from None

    def _guarded(self, part: str) -> Callable[..., Any]:
        function = getattr(self.definition, part)
        who = str(Place.of(function))
        if self.is_plain:
            function = uncompiled(self.plain_parts[part], _SIGNATURES[part], self.layout)
        guarded = getattr(guards, part)(function, who, self.limits)
        if not self.has_secrets or part == "conceal":
            return guarded
        return guards.keeping_secrets(part, rule(guarded), rule(self._guarded("conceal")))

    def _compile(self, function: Callable[..., Any], signature: Any, checked: bool = False) -> int:
        own = signature.return_type(record_type(self.layout), *signature.args[1:])
        try:
            return address_of(function, own, self._announced, checked)
        except RuleError as error:  # without its pages of Numba's frames
            raise error.with_traceback(None) from None
