"""All that a game supplies. docs/adding-a-game.md gives the promises that go with it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, TypeAlias

from pyramid_envs.io.checks import flag, one_of, whole_number
from pyramid_envs.kit.drawing.boards import Board
from pyramid_envs.kit.drawing.frame import framed
from pyramid_envs.kit.drawing.picture import Choice, Picture
from pyramid_envs.kit.drawing.scene import Move, P, Scene
from pyramid_envs.kit.limits import MAX_DECISIONS, check_parts
from pyramid_envs.kit.limits import MAX_MOVES as MAX_MOVES
from pyramid_envs.kit.limits import MAX_POSITION_BYTES as MAX_POSITION_BYTES
from pyramid_envs.kit.position import Array

Options: TypeAlias = Mapping[str, Any]

DEFAULT: Any = None


class Option(NamedTuple):
    """`resolve(value, earlier)` checks a value, or gives the default for None.

    `earlier` holds the options resolved so far. The result is plain JSON data.
    """

    name: str
    meaning: str
    resolve: Callable[[Any, Options], Any]
    choices: Sequence[str] = ()  # where the value is one of a few words


def switch(name: str, meaning: str, default: Callable[[Options], bool] = lambda _: False) -> Option:
    """An option that is true or false. `default` is given the options resolved so far."""

    def resolve(value: object, earlier: Options) -> bool:
        return default(earlier) if value is None else flag(name, value)

    return Option(name, meaning, resolve)


class Feature(NamedTuple):
    """A named part of an observation. Entries run from 0 to `high`, which is from 1 to 127."""

    name: str
    shape: tuple[int, ...]
    high: Any  # a number, or an array that broadcasts to `shape`
    meaning: str = ""


class ActionGroup(NamedTuple):
    """A run of consecutive action numbers."""

    size: int
    example: str
    meaning: str


class MctsSettings(NamedTuple):
    """How the `mcts` bot searches a game. These are part of that bot, and as fixed as it is."""

    simulations: int = 1000  # for each decision, unless the bot's name gives a number
    rollout: int = 0  # moves of heuristic play, chance included, before a leaf is valued
    exploration: float = 1.0  # PUCT's constant
    trust: float = 0.1  # the heuristic's say at the root, against the simulations' returns


class SearchSettings(NamedTuple):
    """How `Search` uses a value network or the heuristic. As part of `expert`, these are fixed."""

    simulations: int  # of `expert`, at two seats
    exploration: float  # PUCT's constant: about the size of the evaluator's errors, in returns
    breadth: float  # the same at the root, where it pays to look at every close rival
    greed: float  # the best move's part in the value of a decision, against the mean by visits


ROLLOUTS_TO_THE_END = MctsSettings(rollout=2**62)
USUAL_SEARCH = SearchSettings(simulations=400, exploration=0.5, breadth=1.5, greed=0.7)


class Solver(Protocol):
    """Fills and reads a table of winning chances. Positions come as arrays of records."""

    ignored_options: ClassVar[Sequence[str]]  # those that a solution does not depend on
    sources: ClassVar[Sequence[Path]]  # the files that it does depend on
    shape: tuple[int, ...]

    def __init__(self, start: Array) -> None: ...

    @staticmethod
    def obstacle(start: Array) -> str | None:
        """Why a game that starts so cannot be solved, if it cannot."""

    def fill(self, table: Array) -> Iterator[float]:
        """Solve into a zeroed table, yielding now and then the share that is done."""

    def value_actions(self, table: Array, positions: Array, values: Array) -> None:
        """Write the mover's winning chance after each legal action, as [position, action]."""

    def first_seat_chance(self, table: Array) -> float: ...


@dataclass(frozen=True, kw_only=True, eq=False)
class GameDefinition(Generic[P]):
    """The functions marked "compiled" become `@rule`s. Those that fill a list give its length.

    A `Game` holds a copy in which `kit.defaults` has filled in each DEFAULT, for its options.
    """

    title: str
    designers: str = ""
    summary: str = ""
    min_players: int = 2
    max_players: int = DEFAULT  # as many as min_players
    max_decisions: int = 2_000
    own_options: Sequence[Option] = ()

    position: type[P]
    set_up: Callable[[P, Options], None] = DEFAULT
    legal_actions: Callable[[P, Array], int]  # compiled
    apply_action: Callable[[P, int], None]  # compiled
    most_moves: int = DEFAULT  # the longest list of actions

    chance_names: Sequence[str] = ()
    chance_weights: Sequence[float] | Array | None = None  # one for each name; by default, equal
    chance_outcomes: Callable[[P, Array], int] = DEFAULT  # compiled; each mention counts
    apply_chance: Callable[[P, int], None] = DEFAULT  # compiled

    # Either the actions' names, or else their groups and a function that names them.
    actions: Sequence[str] | Callable[[Options], Sequence[str]] = ()
    action_groups: Callable[[Options], list[ActionGroup]] = DEFAULT
    action_name: Callable[[P, int, int], str] = DEFAULT  # for any seat and action, in any position

    features: Sequence[Feature] | Callable[[Options], Sequence[Feature]]
    observe: Callable[[P, int, Array], None]  # compiled; fills a zeroed view for any seat

    # Compiled. A gap of 1 between ratings is a clear one; the softmax of standings gives chances.
    rate_actions: Callable[[P, Array, int, Array], None] = DEFAULT
    standing: Callable[[P, int], float] | None = None
    mcts: MctsSettings = ROLLOUTS_TO_THE_END

    input_count: int = 0  # of a value network
    encode: Callable[[P, Array], None] | None = None  # compiled; fills `Inputs` for each seat in
    search: SearchSettings = USUAL_SEARCH

    boards: Sequence[Board] = ()  # for the default text, picture and choice
    describe: Callable[[P], str] = DEFAULT
    draw: Callable[[Scene[P]], Picture] = DEFAULT
    choice: Callable[[P, int], Choice] = DEFAULT  # for a legal action
    narrate: Callable[[Move[P], P], str] = DEFAULT  # what a move did, given the position after it

    # From the numbers of an observation's entries, those that are about each action in turn.
    action_facts: Callable[[dict[str, Array]], Iterable[dict[str, Array]]] | None = None
    solver: type[Solver] | None = None
    # In an array of positions about to be hashed, clears what is only left over from earlier play.
    forget: Callable[[Array], None] | None = None

    def __post_init__(self) -> None:
        if self.max_players is None:
            object.__setattr__(self, "max_players", self.min_players)
        check_parts(self)

    @property
    def seat_counts(self) -> range:
        """The numbers of seats that it can be played with."""
        return range(self.min_players, self.max_players + 1)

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
            bounded("num_players", "Seats", self.min_players, self.min_players, self.max_players),
            bounded("max_decisions", limit, self.max_decisions, 1, MAX_DECISIONS),
            *self.own_options,
        )

    def drawing(self, scene: Scene[P]) -> str:
        """The scene's SVG elements, in one frame."""
        return "\n".join(framed(scene, self.draw(scene)))

    def resolve(self, given: Options) -> dict[str, Any]:
        """Every option, checked, with defaults filled in."""
        for name in given:
            one_of(f"{self.title} option", name, (option.name for option in self.options))
        resolved: dict[str, Any] = {}
        for option in self.options:
            resolved[option.name] = option.resolve(given.get(option.name), resolved)
        return resolved
