"""What all value networks share. Each gives a logit for each seat, whose softmax is their chances.

To that logit, the game's standing is added with one learned weight. That is 0 where it is unused.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from pyramid_envs.engine.game import Game
from pyramid_envs.kit.position import Array
from pyramid_envs.nn.weights import Weights, packed
from pyramid_envs.parallel.forks import cached_property

Shapes: TypeAlias = dict[str, tuple[int, ...]]


@dataclass(frozen=True, eq=False)
class ValueNetwork(ABC):
    """Compiled code trusts its sizes and its numbers, so they are checked here."""

    game: Game
    tensors: Mapping[str, Array]

    def __post_init__(self) -> None:
        check_tensors(self.tensors, self.shapes())

    @abstractmethod
    def shapes(self) -> Shapes:
        """Those that its tensors need in this game, with the standing's first."""

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """The keys under `td:` that make such a network, but for `standing`."""

    @property
    def has_standing(self) -> bool:
        return bool(self.tensors["standing"].item())

    @cached_property
    def weights(self) -> Weights:
        return packed([self.tensors[name] for name in self.shapes()])

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}


def check_tensors(tensors: Mapping[str, Array], shapes: Shapes) -> None:
    for name in {**shapes, **tensors}:
        if name not in shapes or name not in tensors:
            raise ValueError(f"it {'lacks' if name in shapes else 'has no use for'} {name!r}")
        if (shape := tensors[name].shape) != shapes[name]:
            raise ValueError(f"{name} has shape {shape}, where the game needs {shapes[name]}")
        check_finite(name, tensors[name])


def check_finite(name: str, tensor: Array) -> None:
    if not np.isfinite(tensor).all():
        raise ValueError(f"{name} holds values that are not finite")
