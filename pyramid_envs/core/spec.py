"""How a game describes itself. docs/adding-a-game.md lists the functions that go with this."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from pyramid_envs.core.errors import one_of, whole_number

Options: TypeAlias = Mapping[str, Any]

MAX_DECISIONS = 10**9


class Option(NamedTuple):
    """`resolve(value, earlier)` checks a value, or gives the default for None.

    `earlier` holds the options resolved so far. The result is plain JSON data.
    """

    name: str
    meaning: str
    resolve: Callable[[Any, Options], Any]


class Feature(NamedTuple):
    """A named part of an observation. Entries run from 0 to `high`, which is from 1 to 127.

    `high` may be an array that broadcasts to `shape`.
    """

    name: str
    shape: tuple[int, ...]
    high: Any
    meaning: str


class ActionGroup(NamedTuple):
    """A run of consecutive action numbers."""

    size: int
    example: str
    meaning: str


class Search(NamedTuple):
    """How the `mcts` bot searches a game. These are part of that bot, and as fixed as it is."""

    simulations: int = 1000  # for each decision, unless the bot's name gives a number
    rollout: int = 0  # moves of heuristic play, chance included, before a leaf is judged
    exploration: float = 1.0  # PUCT's constant
    trust: float = 0.1  # the heuristic's say at the root, against the simulations' returns


@dataclass(frozen=True)
class GameSpec:
    title: str
    designers: str
    summary: str
    max_players: int
    max_decisions: int = 2_000
    own_options: tuple[Option, ...] = ()
    search: Search = Search()  # noqa: RUF009 (a NamedTuple is immutable)

    @property
    def options(self) -> tuple[Option, ...]:
        def bounded(name: str, meaning: str, default: int, low: int, high: int) -> Option:
            return Option(
                name,
                f"{meaning}, from {low:,} to {high:,}.",
                lambda value, _: default if value is None else whole_number(name, value, low, high),
            )

        limit = "Decisions after which the game is truncated"
        return (
            bounded("num_players", "Seats", 2, 2, self.max_players),
            bounded("max_decisions", limit, self.max_decisions, 1, MAX_DECISIONS),
            *self.own_options,
        )

    def resolve(self, given: Options) -> dict[str, Any]:
        """Every option, checked, with defaults filled in."""
        for name in given:
            one_of(f"{self.title} option", name, (option.name for option in self.options))
        resolved: dict[str, Any] = {}
        for option in self.options:
            resolved[option.name] = option.resolve(given.get(option.name), resolved)
        return resolved
