"""A user's own network on the observation. A file holds its name, arguments and weights.

The code comes from `pyramid_training.register_network`, since nothing here may import torch.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from pyramid_envs.bots.networks.value_network import Shapes, ValueNetwork
from pyramid_envs.engine.game import Game
from pyramid_envs.kit.position import Array
from pyramid_envs.support.checks import shown
from pyramid_envs.support.forks import cached_property


class Player(Protocol):
    """A user's module, built for one game."""

    def shapes(self) -> Shapes: ...

    def take(self, tensors: Mapping[str, Array]) -> None: ...

    def logits(self, observations: Array) -> Array:
        """[row, seat], with the seats counted from the viewer."""


class Builder(Protocol):
    @property
    def fingerprint(self) -> str | None:
        """Of the module's code."""

    def __call__(self, game: Game, arguments: dict[str, Any], /) -> Player: ...


BUILDERS: dict[str, Builder] = {}


def builder_of(name: str) -> Builder:
    if name not in BUILDERS:
        known = f" (there is {', '.join(BUILDERS)})" if BUILDERS else ""
        raise ValueError(
            f"the network {shown(name)} is not registered{known}: use --import with the file that "
            "calls pyramid_training.register_network, or import that file first"
        )
    return BUILDERS[name]


@dataclass(frozen=True, eq=False)
class RegisteredNetwork(ValueNetwork):
    name: str
    arguments: dict[str, Any]
    builder: Builder | None = None  # of a live model's module, which need not be registered

    def shapes(self) -> Shapes:
        return {"standing": (1,)} | self._untrained.shapes()

    def settings(self) -> dict[str, Any]:
        return {"inputs": "observation", "network": self.name, "network_kwargs": self.arguments}

    @property
    def code_fingerprint(self) -> str | None:
        return (self.builder or builder_of(self.name)).fingerprint

    @cached_property
    def player(self) -> Player:
        self._untrained.take(self.tensors)
        return self._untrained

    @cached_property
    def _untrained(self) -> Player:
        return (self.builder or builder_of(self.name))(self.game, self.arguments)
