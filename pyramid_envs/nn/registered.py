"""Networks that need torch. A file holds a name, arguments and weights, and never any code.

Nothing here may import torch, so the training package builds them.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pyramid_envs.engine.game import Game
from pyramid_envs.io.extras import require
from pyramid_envs.kit.position import Array
from pyramid_envs.nn.normaliser import Normaliser
from pyramid_envs.nn.value_network import Shapes, ValueNetwork
from pyramid_envs.parallel.forks import cached_property
from pyramid_envs.user_code.fingerprints import Fingerprints
from pyramid_envs.user_code.registry import Registry

NETWORKS = Registry("network", "pyramid_training.register_network")


@dataclass(frozen=True, eq=False)
class RegisteredNetwork(ValueNetwork):
    """A user's value network on the observation."""

    name: str
    arguments: dict[str, Any]
    unregistered: type | None = None  # the class of a live model's module

    def shapes(self) -> Shapes:
        return {"standing": (1,)} | self._untrained.shapes()

    def settings(self) -> dict[str, Any]:
        return {"inputs": "observation", "network": self.name, "network_kwargs": self.arguments}

    @property
    def code_fingerprint(self) -> str | None:
        return NETWORKS.fingerprint_of(self.unregistered or NETWORKS[self.name])

    @cached_property
    def player(self) -> Any:
        """Its `logits(observations)` are [row, seat], with the seats counted from the viewer."""
        self._untrained.take(self.tensors)
        return self._untrained

    @cached_property
    def _untrained(self) -> Any:
        kind = self.unregistered or NETWORKS[self.name]
        modules = require("pyramid_training.td.own_module", "train", "a network of your own")
        return modules.ModulePlayer(modules.built(kind, self.game, self.arguments, 0), self.game)


@dataclass(frozen=True, eq=False)
class Sb3Policy:
    """A stable-baselines3 policy. `recipe` is JSON that names its class and its arguments."""

    game: Game
    tensors: Mapping[str, Array]
    recipe: dict[str, Any]
    normaliser: Normaliser
    code_fingerprints: Fingerprints | None = None  # of a live model, which needs no building

    def __post_init__(self) -> None:
        if self.code_fingerprints is None:
            _ = self._built  # weights that do not fit are refused now

    @property
    def fingerprints(self) -> Fingerprints:
        """Of the user's classes that it is made of."""
        return self._built[1] if self.code_fingerprints is None else self.code_fingerprints

    @property
    def network(self) -> Any:
        """The torch policy."""
        return self._built[0]

    @cached_property
    def _built(self) -> tuple[Any, Fingerprints]:
        files = require("pyramid_training.sb3.policy_files", "train", "a stable-baselines3 policy")
        return files.rebuilt(self)
