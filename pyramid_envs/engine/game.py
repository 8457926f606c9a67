"""A game with its options fixed."""

import copy
import json
import math
import re
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from pyramid_envs.engine.compiled_game import CompiledGame
from pyramid_envs.engine.guards import check_start
from pyramid_envs.engine.rule_pages import players_rules
from pyramid_envs.engine.state import State
from pyramid_envs.games import GAMES, OURS, Registration, registration
from pyramid_envs.io.checks import as_integer, one_of, short_repr, whole_number
from pyramid_envs.kit.definition import Options
from pyramid_envs.kit.position import NOBODY, Array, Header


def list_games() -> list[str]:
    """List the games that `load` accepts.

    Returns:
        The names of the five built-in games, and of any games that you have registered.
    """
    return list(GAMES)


def load(name: str, *, version: int | None = None, **options: Any) -> "Game":
    """Load a game's rules, with its options fixed.

    Args:
        name: The game's name, such as `"freeze_tag"`. Its title, `"Freeze Tag"`, works too.
        version: The version of its rules. By default, the newest.
        **options: The game's options. Every game has `num_players` and `max_decisions`, and
            `pyramid-envs rules GAME` lists the others.

    Returns:
        The `Game`. Pass it to an environment or to `evaluate`, or call its `new_state`.

    Raises:
        ValueError: If the name, the version or an option is unknown, or a value is not allowed.

    Examples:
        >>> game = pe.load("freeze_tag", num_players=3)
        >>> game.num_players
        3
    """
    return Game(name, max(GAMES[canonical_name(name)]) if version is None else version, options)


def as_game(game: "Game | str", **options: Any) -> "Game":
    """Let an argument be a loaded game, or a name that comes with options."""
    if not isinstance(game, Game):
        return load(game, **options)
    if options:
        raise ValueError(f"a loaded game takes no further options, but got {', '.join(options)}")
    return game


def changed_options(game: "Game") -> dict[str, Any]:
    """Those that are not at their default, given the version and the options before them."""
    options = game.options
    own = registration(game.name, game.version).definition.options
    changed = (one.name for one in own if options[one.name] != one.resolve(None, options))
    return {name: options[name] for name in changed if name != "num_players"}


def as_name(title: str) -> str:
    """`snowball_fight`, from that or from a title such as "Snowball Fight!"."""
    return re.sub(r"[\s_-]+", "_", title.strip().rstrip("!").lower())


def canonical_name(name: object) -> str:
    """The name of a registered game, from that or from its title."""
    try:
        return one_of("game", as_name(name) if isinstance(name, str) else name, GAMES)
    except ValueError as error:
        advice = "use --import FILE before the command, or import the file in Python"
        raise ValueError(f"{error}. For a game of your own, {advice}") from None


class Game:
    """A game's rules, with its options fixed. It is immutable, and `load` makes one.

    Attributes:
        name (str): The name that `load` takes, such as `"freeze_tag"`.
        version (int): The version of the rules.
        num_players (int): The number of seats. They are numbered from 0.
        num_actions (int): The size of the action space, which is the same for every seat.
        observation_size (int): The length of the flat observation.
        has_secrets (bool): Whether a seat sees only part of the position, as `conceal` says.
    """

    def __init__(self, name: str, version: int, options: Options) -> None:
        self.name = canonical_name(name)
        versions = GAMES[self.name]
        if as_integer(version) not in versions:
            known = ", ".join(map(str, versions))
            raise ValueError(f"{self.name} has no version {short_repr(version)}; it has {known}")
        self.version = int(version)
        self._registration = registration(self.name, self.version)
        self._options = self._registration.definition.resolve(options)
        self._compiled = _compiled_game(self._registration, _as_json(self._options))
        self._features = self._compiled.limits.features
        self._sizes = [math.prod(feature.shape) for feature in self._features]
        self.num_players: int = self._options["num_players"]
        self.num_actions = self._compiled.limits.actions
        self.observation_size: int = sum(self._sizes)
        self.has_secrets = self._compiled.has_secrets
        self._start = self._starting_position()
        self._hash = hash(repr(self))

    @property
    def options(self) -> dict[str, Any]:
        """Every option's value, defaults included, in a new dict that you may change."""
        return copy.deepcopy(self._options)

    @property
    def rules(self) -> str:
        """The rules as Markdown, with the names of the moves and the options of this game.

        For a game of your own, they are its `summary` and its `action_groups`.
        """
        return players_rules(self.name, self._compiled.definition, self._options)

    def new_state(self) -> State:
        """Start a game.

        Returns:
            A `State` in which no move has been made, not even a chance move of the set-up.
        """
        return State(self)

    def chance_name(self, move: int) -> str:
        """Name a chance outcome, such as one from `Positions.children`.

        Args:
            move: The outcome's number.

        Returns:
            Its name, which `State.play` accepts.
        """
        names = self._compiled.definition.chance_names
        return names[whole_number("a chance outcome", move, 0, len(names) - 1)]

    def unflatten(self, observation: Any) -> dict[str, Any]:
        """Split a flat observation into its named features.

        Args:
            observation: One observation, or a batch with any number of leading axes. It may
                be a list, or an array of NumPy, torch or JAX.

        Returns:
            A view of each feature, by name, with the batch axes and then the feature's own shape.
            A torch or JAX array keeps its kind, its device and its gradient.

        Examples:
            >>> game = pe.load("freeze_tag")
            >>> game.unflatten(game.new_state().observation(seat=0))["stacks"].shape
            (5, 5)
        """
        keeps_its_kind = hasattr(observation, "reshape") and not isinstance(observation, np.matrix)
        flat = observation if keeps_its_kind else np.asarray(observation)
        shape = tuple(flat.shape)
        if shape[-1:] != (self.observation_size,):
            raise ValueError(
                f"an observation of {self!r} has {self.observation_size} entries, "
                f"but this has shape {shape}"
            )
        spans = pairwise(accumulate(self._sizes, initial=0))
        return {
            feature.name: flat[..., start:end].reshape(shape[:-1] + feature.shape)
            for feature, (start, end) in zip(self._features, spans, strict=True)
            if end > start
        }

    def __setattr__(self, name: str, value: object) -> None:
        # Compiled loops trust these sizes, and every env and bot hands out its game.
        if hasattr(self, name) and not name.startswith("_"):
            raise AttributeError(f"a Game's {name} cannot be changed: load another")
        super().__setattr__(name, value)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Game)
            and self._registration is other._registration
            and self._options == other._options
        )

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        made = Game, (self.name, self.version, self._options)
        return made if self.name in OURS else (*made, self._shape())

    def __setstate__(self, shape: tuple[Any, ...]) -> None:
        """The positions and arrays that were pickled with a game go straight into compiled code."""
        if shape != self._shape():
            raise ValueError(f"{self.name} has been redefined since this was pickled")

    def __deepcopy__(self, memo: object) -> "Game":
        return self

    def __repr__(self) -> str:
        options = ", ".join(f"{name}={value!r}" for name, value in self._options.items())
        return f"load({self.name!r}, version={self.version}, {options})"

    def _shape(self) -> tuple[Any, ...]:
        return str(self._compiled.layout), *self._compiled.limits[:4], self.observation_size

    def _starting_position(self) -> Array:
        """As one row of bytes."""
        start = np.zeros((1, self._compiled.layout.itemsize), np.uint8)
        s: Header = start.view(self._compiled.layout)[0, 0]
        s.num_players = s.seats_in = self.num_players
        s.max_decisions = self._options["max_decisions"]
        s.winner = NOBODY
        s.offsets[1 : len(self._sizes)] = np.cumsum(self._sizes)[:-1]
        self._compiled.definition.set_up(s, self.options)
        check_start(s, self.num_players, self._compiled.limits.outcomes > 0)
        return start


def _as_json(options: Options) -> str:
    try:
        return json.dumps(options, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"a game's options must be plain JSON data: {error}") from None


@lru_cache(256)
def _compiled_game(game: Registration, options: str) -> CompiledGame:
    return CompiledGame(game.definition, json.loads(options), game.plain)
