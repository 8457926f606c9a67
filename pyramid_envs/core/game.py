"""A game with its options fixed."""

import copy
import importlib
import math
import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pyramid_envs.core.compiling import for_game, import_game
from pyramid_envs.core.errors import as_integer, one_of, shown
from pyramid_envs.core.position import CHANCE, NOBODY, Array
from pyramid_envs.core.spec import Feature, GameSpec, Options
from pyramid_envs.core.state import State, restore_state
from pyramid_envs.games import GAMES


def list_games() -> list[str]:
    """The names that `load` accepts."""
    return list(GAMES)


def load(name: str, *, version: int = 0, **options: Any) -> "Game":
    """The game called `name`, with these options."""
    return Game(name, version, options)


def as_game(game: "Game | str", **options: Any) -> "Game":
    """Let an argument be a loaded game, or a name that comes with options."""
    if not isinstance(game, Game):
        return load(game, **options)
    if options:
        raise ValueError(f"a loaded game takes no further options, but got {', '.join(options)}")
    return game


def canonical_name(name: object) -> str:
    """`snowball_fight`, from that or from a title such as "Snowball Fight!"."""
    if isinstance(name, str):
        name = re.sub(r"[\s_-]+", "_", name.strip().rstrip("!").lower())
    return one_of("game", name, GAMES)


class Game:
    """The rules and options of a game. It never changes; `load` makes one."""

    def __init__(self, name: str, version: int, options: Options) -> None:
        self.name = canonical_name(name)
        versions = GAMES[self.name]
        if as_integer(version) not in versions:
            known = ", ".join(map(str, versions))
            raise ValueError(f"{self.name} has no version {shown(version)}; it has {known}")
        self.version = int(version)
        self._package: Any = import_game(f"pyramid_envs.games.{versions[version]}")
        self._spec: GameSpec = self._package.SPEC
        self._options = self._spec.resolve(options)
        self._features: list[Feature] = self._package.observation.features(self._options)
        self._sizes = [math.prod(feature.shape) for feature in self._features]
        self.num_players: int = self._options["num_players"]
        self.num_actions: int = sum(g.size for g in self._package.moves.groups(self._options))
        self.observation_size: int = sum(self._sizes)
        self._start = self._starting_position()
        self._templates: dict[str, Any] = {}

    @property
    def options(self) -> dict[str, Any]:
        """Every option, defaults included."""
        return copy.deepcopy(self._options)

    def new_state(self) -> State:
        """A game before its first chance move."""
        return State(self)

    def unflatten(self, observation: ArrayLike) -> dict[str, Array]:
        """Named, shaped views of an observation, or of a batch of them."""
        flat = np.asarray(observation)
        if flat.shape[-1:] != (self.observation_size,):
            raise ValueError(
                f"an observation of {self!r} has {self.observation_size} entries, "
                f"but this has shape {flat.shape}"
            )
        parts = np.split(flat, np.cumsum(self._sizes)[:-1], axis=-1)
        return {
            feature.name: part.reshape(flat.shape[:-1] + feature.shape)
            for feature, part in zip(self._features, parts, strict=True)
            if math.prod(feature.shape)
        }

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Game) and self.__reduce__() == other.__reduce__()

    def __hash__(self) -> int:
        return hash(repr(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return Game, (self.name, self.version, self._options)

    def __deepcopy__(self, memo: object) -> "Game":
        return self

    def __repr__(self) -> str:
        options = ", ".join(f"{name}={value!r}" for name, value in self._options.items())
        return f"load({self.name!r}, version={self.version}, {options})"

    @cached_property
    def _observation_high(self) -> Array:
        highs = [np.broadcast_to(f.high, f.shape).ravel() for f in self._features]
        return np.concatenate(highs).astype(np.int8)

    @cached_property
    def _play(self) -> Any:
        return self._compiled("pyramid_envs.core.loops.play")

    @cached_property
    def _scripted(self) -> Any:
        return self._compiled("pyramid_envs.core.loops.scripted")

    def _views(self, positions: Array, rows: Array, seats: Array) -> tuple[Array, Array]:
        """Observations and masks of `positions[rows]`, each for one of `seats`."""
        observations = np.zeros((len(rows), self.observation_size), np.int8)
        masks = np.zeros((len(rows), self.num_actions), np.int8)
        self._play.view_many(positions, rows, seats.astype(np.int64), observations, masks)
        return observations, masks

    def _estimates(self, positions: Array) -> Array:
        """The return that the game's standing predicts, as [position, seat]."""
        estimates = np.empty((len(positions), self.num_players))
        self._scripted.estimate_many(positions, estimates)
        return estimates

    def _state_at(self, positions: Array, row: int, moves: Iterable[int] = ()) -> State:
        return restore_state(self, positions[row : row + 1].tobytes(), moves)

    def _compiled(self, template: str) -> Any:
        if template not in self._templates:
            self._templates[template] = for_game(self._package, template)
        return self._templates[template]

    def _module(self, name: str) -> Any:
        """One of the game's files that is not needed for play, such as `text`."""
        return importlib.import_module(f"{self._package.__name__}.{name}")

    def _positions(self, content: bytes) -> Array:
        """Positions from their bytes, which must come from this same code."""
        return np.frombuffer(bytearray(content), self._package.rules.POSITION)

    def _starting_position(self) -> Array:
        start = np.zeros(1, self._package.rules.POSITION)
        s = start[0]
        s.num_players = s.seats_in = self.num_players
        s.max_decisions = self._options["max_decisions"]
        s.player, s.winner = CHANCE, NOBODY
        s.offsets[1 : len(self._sizes)] = np.cumsum(self._sizes)[:-1]
        self._package.rules.set_up(s, self._options)
        return start
