"""One game in progress, with every move checked."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from pyramid_envs.engine.concealing import SeenMove, Viewer, concealed, seen_moves
from pyramid_envs.engine.loops import play
from pyramid_envs.engine.meter import METER
from pyramid_envs.engine.parsing import named_actions
from pyramid_envs.engine.record_format import save_record
from pyramid_envs.io.checks import as_integer, short_repr, whole_number
from pyramid_envs.kit.definition import MAX_MOVES
from pyramid_envs.kit.drawing.layout import document
from pyramid_envs.kit.drawing.scene import Move, Scene
from pyramid_envs.kit.position import CHANCE, OVER, Array, Header
from pyramid_envs.kit.seats import result_of
from pyramid_envs.parallel.forks import cached_property

if TYPE_CHECKING:  # a game makes its states, which only name it
    from pyramid_envs.engine.game import Game

_INT8 = np.dtype(np.int8)  # NumPy would look this up for each array


class IllegalMoveError(ValueError):
    """A move or an action that the position does not allow.

    It is a `ValueError`. Its message lists the legal moves, and the game is left as it was.
    """


class State:
    """One game in progress: its position, and the moves that led there.

    `Game.new_state` makes one. Every move is checked. `str(state)` gives the position as text,
    and a notebook shows its picture.

    Attributes:
        game (Game): The game that is being played.

    Examples:
        >>> state = pe.load("freeze_tag").new_state()
        >>> state.current_player == pe.CHANCE
        True
        >>> state.play("roll s")
        >>> state.legal_moves()
        ['b1-a1', 'b1-a2', 'b1-b2', 'b1-c2']
        >>> state.apply(state.legal_actions()[0])
        >>> state.history
        ['roll s', 'b1-a1']
    """

    def __init__(self, game: "Game") -> None:
        self.game = game
        self._bytes = game._start.copy()  # one row, as compiled code takes it
        self._moves: list[int] = []  # action and outcome numbers; `history` names them on demand
        self._names: list[str] = []
        self._named_up_to: State | None = None

    @cached_property
    def _position(self) -> Header:
        """The same memory as a record. That takes as long as a step, so it waits to be needed."""
        return self._bytes.view(self.game._compiled.layout)[0, 0]

    @property
    def current_player(self) -> int | None:
        """Who moves next: a seat's number, `CHANCE`, or None when the game is over."""
        player = int(self._position.player)
        return None if player == OVER else player

    @property
    def is_over(self) -> bool:
        """Whether the game has ended. A truncated game is also over."""
        return self.current_player is None

    @property
    def is_truncated(self) -> bool:
        """Whether the game was stopped at its limit, the option `max_decisions`."""
        return bool(self._position.truncated)

    @property
    def history(self) -> list[str]:
        """The names of all the moves so far, chance moves included."""
        replay = self._named_up_to = self._named_up_to or State(self.game)
        for move in self._moves[len(self._names) :]:
            self._names.append(replay._name(move))
            replay._make(move)
        return list(self._names)

    def returns(self) -> list[float]:
        """Get what each seat has been paid so far.

        Returns:
            A number from -1 to 1 for each seat. Once the game is over, they sum to zero.
        """
        return self._position.returns[: self.game.num_players].tolist()

    def legal_actions(self) -> list[int]:
        """List the actions that the seat to move may take.

        Returns:
            Their numbers in ascending order. The list is empty unless a seat is to move.
        """
        return [] if self.current_player == CHANCE else self._choices()

    def legal_moves(self) -> list[str]:
        """List the legal actions by name.

        Returns:
            The name of each of `legal_actions()`, in the same order.
        """
        return [self._name(action) for action in self.legal_actions()]

    def chance_outcomes(self) -> dict[str, float]:
        """List what chance may do next, such as the rolls of a die.

        Returns:
            Each outcome's probability, by name. The dict is empty unless chance is to move.
        """
        draws = self._choices() if self.current_player == CHANCE else []
        weights, copies = self.game._compiled.limits.chance_weights, Counter(draws).items()
        odds = {draw: n if weights is None else n * weights.item(draw) for draw, n in copies}
        total = sum(odds.values())
        return {self._name(draw): weight / total for draw, weight in odds.items()}

    def action_name(self, action: int) -> str:
        """Name an action.

        Args:
            action: The action's number. It need not be legal.

        Returns:
            What that action means for the seat to move, such as `"b1-b2"`.
        """
        action = whole_number("action", action, 0, self.game.num_actions - 1)
        s = self._position
        seat = int(s.player if s.player >= 0 else s.turn)
        return self.game._compiled.definition.action_name(s, seat, action)

    def parse(self, text: str) -> int:
        """Find the legal move that a text names, such as a language model's answer.

        Case and Markdown do not matter, and other words may surround the name. A move that is
        plainly turned down, as in "I will not fold", is not taken.

        Args:
            text: Text that holds just one of `legal_moves()`, any number of times.

        Returns:
            That move's action. The move is not made.

        Raises:
            IllegalMoveError: If the text names no legal move, or several, or no seat is to move.

        Examples:
            >>> state = pe.load("freeze_tag").new_state()
            >>> state.play("roll s")
            >>> state.action_name(state.parse("I play B1-B2."))
            'b1-b2'
        """
        if not isinstance(text, str):
            raise IllegalMoveError(f"parse takes text, not {short_repr(text)}")
        if not (legal := self.legal_actions()):
            raise self._refusal(f"move {short_repr(text)}")
        names = {}
        for action in range(self.game.num_actions):
            with suppress(*() if action in legal else (Exception,)):  # it may have no name here
                names[action] = self.action_name(action)
        if len(named := named_actions(text, names, legal)) == 1:
            return named[0]
        listed = ", ".join(names[action] for action in named or legal)
        problem = "several legal moves:" if named else "no legal move; the legal ones are"
        raise IllegalMoveError(f"{short_repr(text)} names {problem} {listed}")

    def action_mask(self) -> Array:
        """Get the legal actions of the seat to move, as a mask.

        Returns:
            An int8 array of length `game.num_actions`, with 1 at each legal action. It is all
            zeros unless a seat is to move.
        """
        mask = np.zeros(self.game.num_actions, np.int8)
        mask[self.legal_actions()] = 1
        return mask

    def observation(self, seat: int | None = None) -> Array:
        """Get what a seat sees.

        Args:
            seat: The seat that observes. By default, the seat to move.

        Returns:
            An int8 array of length `game.observation_size`.

        Raises:
            ValueError: If no seat is given, and none is to move.
        """
        if seat is None:
            seat = self.current_player
            if seat is None or seat == CHANCE:
                raise ValueError("no seat is to move, so say whose observation you want")
        return self._view(whole_number("seat", seat, 0, self.game.num_players - 1))[0]

    def seen_by(self, seat: int | None) -> "State":
        """Get the game as one seat sees it. This is the `State` that a bot is given.

        Args:
            seat: The seat that looks, or None for what all the seats can see.

        Returns:
            In a game without secrets, a copy. Otherwise a `State` for reading, which cannot be
            played on. Its text and picture show the concealed position, its history has `"?"` for
            each hidden move, and it gives only that seat's observation and legal moves.
        """
        if seat is not None:
            seat = whole_number("seat", seat, 0, self.game.num_players - 1)
        if not self.game.has_secrets:
            return self.copy()
        position = concealed(self.game._compiled, self._bytes, seat).tobytes()
        return SeenState(self.game, seat, position, tuple(self._moves))

    def play(self, move: str) -> None:
        """Make a move by name. This makes chance moves too.

        Args:
            move: One of `legal_moves()`, or of `chance_outcomes()` when chance is to move.

        Raises:
            IllegalMoveError: If the move is neither.
        """
        for choice in self._choices():
            if self._name(choice) == move:
                METER.add_steps(int(self.current_player != CHANCE))
                return self._make(choice)
        raise self._refusal(f"move {short_repr(move)}")

    def apply(self, action: int) -> None:
        """Make a move by number, for the seat to move.

        Args:
            action: One of `legal_actions()`.

        Raises:
            IllegalMoveError: If the action is not legal, or no seat is to move.
        """
        number = as_integer(action)
        if number is None or number not in self.legal_actions():
            raise illegal_action(self, action)
        METER.add_steps(1)
        self._make(number)

    def sample_chance(self, rng: np.random.Generator) -> str:
        """Draw one chance move at random, and make it.

        Args:
            rng: The generator to draw with, from `numpy.random.default_rng`.

        Returns:
            The name of the move that was drawn.

        Raises:
            IllegalMoveError: If chance is not to move.
        """
        if self.current_player != CHANCE:
            raise self._refusal("a chance move")
        draw = self._at_random(self._choices(), check_generator(rng))
        name = self._name(draw)
        self._make(draw)
        return name

    def copy(self) -> "State":
        """Copy the game.

        Returns:
            An independent `State` with the same position and history.
        """
        return restore_state(self.game, self._bytes.tobytes(), self._moves)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the game's moves to a JSON record, which `load_record` reads.

        Args:
            path: The file to write.
        """
        save_record(path, self)

    def __reduce__(self) -> tuple[Any, ...]:
        return restore_state, (self.game, self._bytes.tobytes(), self._moves)

    def __str__(self) -> str:
        return f"{self.game._compiled.definition.describe(self._position)}\n{status(self)}"

    def __repr__(self) -> str:
        return f"<State of {self.game.name} after {len(self._moves)} moves: {status(self)}>"

    def _repr_svg_(self) -> str:
        """The picture that a notebook shows."""
        return state_svg(self)

    def _without_history(self) -> "State":
        return restore_state(self.game, self._bytes.tobytes(), ())

    def _at_start(self) -> "State":
        return State(self.game)

    def _replay(self) -> Iterator[tuple[Move[Header], "State"]]:
        """Each move, with a state of its own for what followed."""
        before = State(self.game)
        for number in self._moves:
            after = before._without_history()
            after._make(number)
            after._moves.clear()
            yield Move(before._position, number, before._name(number)), after
            before = after

    def _view(self, seat: int) -> tuple[Array, Array]:
        """A seat's observation and mask, unchecked."""
        game, compiled = self.game, self.game._compiled
        observation = np.empty(game.observation_size, _INT8)
        mask = np.empty(game.num_actions, _INT8)
        play.view_one(compiled.plain_rules, compiled.observer, self._bytes, seat, observation, mask)
        return observation, mask

    def _choices(self) -> list[int]:
        """Legal actions, or chance outcomes with repeats."""
        moves = np.empty(MAX_MOVES, np.int16)
        return sorted(
            moves[: play.list_one(self.game._compiled.plain_rules, self._bytes, moves)].tolist()
        )

    def _at_random(self, choices: list[int], rng: np.random.Generator) -> int:
        """One of `_choices`: by the game's weights, if it is chance that moves."""
        weights = self.game._compiled.limits.chance_weights
        if weights is None or self.current_player != CHANCE:
            return choices[rng.integers(len(choices))]
        return int(rng.choice(choices, p=weights[choices] / weights[choices].sum()))

    def _name(self, move: int) -> str:
        s, game = self._position, self.game._compiled.definition
        seat = int(s.player)
        return game.chance_names[move] if seat == CHANCE else game.action_name(s, seat, move)

    def _make(self, move: int) -> None:
        play.move_one(self.game._compiled.plain_rules, self._bytes, move)
        self._moves.append(move)

    def _refusal(self, what: str) -> IllegalMoveError:
        if self.is_over:
            return IllegalMoveError(f"{what} is illegal: the game is over")
        if self.current_player == CHANCE:
            outcomes = ", ".join(self.chance_outcomes())
            return IllegalMoveError(f"{what} is illegal: chance is to move, with {outcomes}")
        legal = ", ".join(f"{self._name(action)} ({action})" for action in self.legal_actions())
        return IllegalMoveError(f"{what} is illegal for p{self.current_player}; legal: {legal}")


class SeenState(State):
    """What `State.seen_by` gives in a game with secrets."""

    def __init__(
        self, game: "Game", viewer: Viewer, position: bytes, whole_moves: tuple[int, ...] = ()
    ) -> None:
        self.game, self._viewer, self._whole_moves = game, viewer, whole_moves
        self._bytes = np.frombuffer(position, np.uint8)[None].copy()

    @property
    def history(self) -> list[str]:
        return [move.name for move in self._seen_moves]

    def observation(self, seat: int | None = None) -> Array:
        self._check_viewer(self._viewer if seat is None else seat)
        return super().observation(self._viewer)

    def seen_by(self, seat: int | None) -> State:
        self._check_viewer(seat)
        return self

    def copy(self) -> State:
        return self  # it never changes

    def save(self, path: str | os.PathLike[str]) -> None:
        raise ValueError("a record needs every move: save the whole state, not a seat's view of it")

    def __reduce__(self) -> tuple[Any, ...]:
        known = self.game, self._viewer, self._bytes.tobytes()
        return SeenState, known, {"_seen_moves": self._seen_moves}

    @cached_property
    def _seen_moves(self) -> list[SeenMove]:
        """Worked out on demand, since most bots read only the observation."""
        start = self.game._start.tobytes()
        return list(seen_moves(self.game._compiled, start, self._whole_moves, self._viewer))

    @cached_property
    def _moves(self) -> list[int]:
        return [move.number for move in self._seen_moves]

    def _without_history(self) -> State:
        return SeenState(self.game, self._viewer, self._bytes.tobytes())

    def _at_start(self) -> State:
        return State(self.game).seen_by(self._viewer)

    def _replay(self) -> Iterator[tuple[Move[Header], State]]:
        before = self._at_start()
        for number, name, position in self._seen_moves:
            after = SeenState(self.game, self._viewer, position)
            yield Move(before._position, number, name), after
            before = after

    def _choices(self) -> list[int]:
        return super()._choices() if self._position.player == self._viewer else []

    def _make(self, move: int) -> None:
        raise self._only_a_view("playing on")

    def _refusal(self, what: str) -> IllegalMoveError:
        return super()._refusal(what) if self._choices() else self._only_a_view(what)

    def _only_a_view(self, what: str) -> IllegalMoveError:
        return IllegalMoveError(f"{what} is illegal: this state holds only what {self._who} sees")

    def _check_viewer(self, seat: int | None) -> None:
        if seat != self._viewer:
            raise ValueError(f"this state holds only what {self._who} sees")

    @property
    def _who(self) -> str:
        return "everyone" if self._viewer is None else f"p{self._viewer}"


def status(state: State) -> str:
    s = state._position
    if s.player == OVER:
        ending = "Truncated" if s.truncated else "Game over"
        result = f", {said[0].lower()}{said[1:]}" if (said := result_of(s)) else ""
        return f"{ending}{result}. Returns: {', '.join(f'{r:+.3g}' for r in state.returns())}"
    return "Chance to move" if s.player == CHANCE else f"p{s.player} to move"


def illegal_action(state: State, action: object) -> IllegalMoveError:
    number, last = as_integer(action), state.game.num_actions - 1
    if number is None or not 0 <= number <= last:
        return state._refusal(f"action {short_repr(action)} (not a whole number from 0 to {last})")
    return state._refusal(f"action {number} ({state.action_name(number)})")


def state_svg(state: State) -> str:
    game = state.game._compiled.definition
    scene = Scene(game.title, state._position)
    for move, _ in state._replay():
        scene = scene.after(move)
    return document([game.drawing(scene)])


def restore_state(game: "Game", position: bytes, moves: Iterable[int]) -> State:
    state = State(game)
    state._bytes[0] = np.frombuffer(position, np.uint8)
    state._moves = list(moves)
    return state


def check_generator(rng: np.random.Generator) -> np.random.Generator:
    if not hasattr(rng, "integers"):
        raise ValueError(f"rng must come from numpy.random.default_rng, not be {short_repr(rng)}")
    return rng
