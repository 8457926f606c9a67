"""All that a game supplies. docs/adding-a-game.md gives the promises that go with it."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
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

DEFAULT: Any = None  # a `Game` holds a copy of its definition in which `kit.defaults` fills each in
UNDECLARED: Any = False  # a `conceal` that is not given, where None says that there is no secret


class Option(NamedTuple):
    """An option of a game, which users give to `load` as a keyword or in a config's `options`.

    Attributes:
        name: The keyword.
        meaning: A sentence about it, for the game's page of rules.
        resolve: A function of `(value, earlier_options)` that returns the option's value as plain
            JSON data, or raises `ValueError`. `value` is None if the user gave none, and the
            function then returns the default. `earlier_options` maps the options that are listed
            before this one, including `num_players`, to their values.
        choices: If the value is one of a few words, those words, for the browser's form.

    Examples:
        >>> def resolve_heap(value, earlier_options):
        ...     return 21 if value is None else whole_number("heap", value, 1, 21)
        >>> heap = Option("heap", "Matches at the start.", resolve_heap)
    """

    name: str
    meaning: str
    resolve: Callable[[Any, Options], Any]
    choices: Sequence[str] = ()


def switch(name: str, meaning: str, default: Callable[[Options], bool] = lambda _: False) -> Option:
    """Make an option that is true or false.

    Args:
        name: The option's keyword.
        meaning: A sentence about it, for the game's page of rules.
        default: A function that takes the options listed before this one, and returns the value
            to use if the user gives none. Without it, that value is False.

    Returns:
        An `Option`, for a definition's `own_options`.
    """

    def resolve(value: object, earlier: Options) -> bool:
        return default(earlier) if value is None else flag(name, value)

    return Option(name, meaning, resolve)


class Feature(NamedTuple):
    """A named part of an observation. The observation is its features, flattened end to end.

    Attributes:
        name: Its key in the result of `Game.unflatten`.
        shape: Its shape, such as `(6, 7)`, or `(1,)` for one number.
        high: The largest value of an entry, from 1 to 127: one number, or an array that
            broadcasts to `shape`. Entries are whole numbers, and the smallest is 0.
        meaning: A sentence about it, for the game's page of rules.
    """

    name: str
    shape: tuple[int, ...]
    high: Any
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
    clear_lead: float = math.inf  # that ends `expert`'s search, when a quarter of it is done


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
    """Everything that makes up a game. Give it to `pyramid_envs.register`.

    All arguments are keywords. These are required: `title`, `position`, `actions`,
    `legal_actions`, `apply_action`, `features` and `observe`. Below, `s` is a position. The
    functions marked "compiled" must be in the Python that Numba compiles, and only `set_up`,
    `apply_action`, `apply_chance` and `conceal` may change `s`.

    The arguments from `action_groups` on are used by the built-in games, and may change between
    releases.

    Args:
        title: The game's name for people, such as `"Connect Four"`.
        position: Your subclass of `Header`, which declares all that can change in a game.
        actions: The name of each action, in the order of their numbers. Or a function that
            takes the options and returns those names.
        legal_actions: `legal_actions(s, legal)`, compiled. It writes the numbers of the legal
            actions at the start of the array `legal`, and returns how many there are.
        apply_action: `apply_action(s, action)`, compiled. It makes the move, and then either
            ends the game or sets `s.player` to whoever moves next.
        features: The parts of the observation, as a list of `Feature`. Or a function that takes
            the options and returns that list.
        observe: `observe(s, seat, view)`, compiled. It writes what `seat` sees into the flat
            array `view`, which starts as zeros. It is called for any seat in any position.
        set_up: `set_up(s, options)`. It fills in the starting position, which begins as zeros
            with seat 0 to move, and copies into it any options that the rules need.
        min_players: The fewest players, at least 2. It is the default of `num_players`.
        max_players: The most players, up to 8. By default, the same as `min_players`.
        max_decisions: The default of the option `max_decisions`, at which a game is truncated.
        own_options: The game's other options, as a list of `Option`.
        chance_names: The name of each chance outcome, in the order of their numbers.
        apply_chance: `apply_chance(s, outcome)`, compiled. It is called with a random outcome
            whenever `s.player` is `CHANCE`, and does for that what `apply_action` does.
        chance_weights: A weight for each of `chance_names`. By default they are equally likely.
        chance_outcomes: `chance_outcomes(s, outcomes)`, compiled. It lists the outcomes that are
            possible now, as `legal_actions` does. Listing one twice doubles its weight. By
            default all are possible.
        conceal: `conceal(s, seat)`, compiled, for a game with secrets. `s` is a copy of the
            position, in which it blanks what `seat` cannot see. All that a seat or its bot gets is
            made from that copy. Give None to say that the game has no secret, although `observe`
            leaves out something that matters.
        rate_actions: `rate_actions(s, legal, count, ratings)`, compiled. It writes a rating for
            each of the first `count` actions in `legal`, where a gap of 1 means clearly better.
            The bots `heuristic` and `mcts` use it. By default it prefers a move that wins at once,
            or in a game with secrets it rates all moves alike.
        standing: `standing(s, seat)`, compiled. It returns an estimate of how far ahead the seat
            is, such that the softmax over the seats gives their chances of winning. Searches,
            reward shaping and TD use it. By default all chances are even.
        summary: The rules in Markdown, for `pyramid-envs rules` and the browser.
        designers: Who designed the game, shown with the summary.
        boards: A list of `Board`, which says how an array is drawn and clicked in the browser.
        describe: `describe(s)` returns the position as text. By default, its fields are listed.
        most_moves: The most legal actions at any one time, which saves memory in batches and
            search trees. By default, the number of actions.
        action_groups: With `action_name`, it replaces `actions` where names depend on the position.
            It takes the options, and returns an `ActionGroup` for each range of action numbers.
        action_name: `action_name(s, seat, action)` names any action for any seat in any position.
        draw: It takes a `Scene`, and returns a picture made with `kit.drawing`.
        choice: `choice(s, action)` gives the spots on that picture that make a legal action.
        narrate: `narrate(move, after)` returns a sentence on what a move did.
        encode: `encode(s, inputs)`, compiled. It lists the crafted inputs of a value network for
            each seat that is still in.
        input_count: How many different crafted inputs there are.
        action_facts: It says which entries of the observation are about each action, for PPO.
        mcts: The settings of the bot `mcts`.
        search: The settings of `Search` and of the bot `expert`.
        solver: A class that solves the game exactly, for the bot `optimal`.
        forget: It clears what is left over from earlier play, in positions about to be hashed.

    Raises:
        ValueError: If a part has the wrong form, or passes a limit. The message names the part.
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
    conceal: Callable[[P, int], None] | None = UNDECLARED  # compiled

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
                f"{meaning}, from {low:,} to {high:,}." if low < high else f"{meaning}: {low:,}.",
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

    def resolve(self, given: Options, blaming: Any = nullcontext) -> dict[str, Any]:
        """Every option, checked, with defaults filled in. `blaming(name)` surrounds each check."""
        for name in given:
            with blaming(name):
                one_of(f"{self.title} option", name, (option.name for option in self.options))
        resolved: dict[str, Any] = {}
        for option in self.options:
            with blaming(option.name):
                resolved[option.name] = option.resolve(given.get(option.name), resolved)
        return resolved
