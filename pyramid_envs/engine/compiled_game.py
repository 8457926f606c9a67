"""A game's definition as machine code."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numba
import numpy as np

from pyramid_envs.engine.loops import calls
from pyramid_envs.kit.definition import GameDefinition
from pyramid_envs.kit.position import Array, fields, layout
from pyramid_envs.support.compiling import address_of


class CompiledGame:
    """Pass a part to a loop that uses `loops.calls`. Each is compiled when first asked for."""

    def __init__(self, definition: GameDefinition[Any]) -> None:
        self.definition = definition
        self.layout = layout(definition.position)

    @cached_property
    def rules(self) -> calls.Rules:
        game = self.definition
        return calls.Rules(
            self.layout.itemsize,
            self._address(game.chance_outcomes, calls.LISTING),
            self._address(game.apply_chance, calls.MOVING),
            self._address(game.legal_actions, calls.LISTING),
            self._address(game.apply_action, calls.MOVING),
        )

    @cached_property
    def plain_rules(self) -> calls.PlainRules:
        return np.array(self.rules, np.int64)

    @cached_property
    def observer(self) -> calls.Observer:
        return calls.Observer(self._address(self.definition.observe, calls.OBSERVING))

    @cached_property
    def heuristic(self) -> calls.Heuristic:
        return calls.Heuristic(
            self._address(self.definition.rate_actions, calls.RATING),
            self._address(self.definition.standing, calls.STANDING),
        )

    @cached_property
    def encoder(self) -> calls.Encoder:
        return calls.Encoder(self._address(self.definition.encode, calls.ENCODING))

    @cached_property
    def hashed_bits(self) -> Array:
        """The bits of a position that bear on play, as 64-bit words."""
        bits = np.zeros(self.layout.itemsize, np.uint8)
        places: Any = self.layout.fields
        for name, part in fields(self.definition.position).items():
            kind, offset = places[name]
            bits[offset : offset + kind.itemsize] = 255 * part.bears_on_play
        return bits.view(np.uint64)

    def _address(self, function: Callable[..., Any], signature: Any) -> int:
        own = signature.return_type(numba.from_dtype(self.layout), *signature.args[1:])
        return address_of(function, own, self.definition.title)
