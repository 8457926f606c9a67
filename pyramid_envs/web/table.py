"""A game that is open on the server. It never changes: a move gives a new `Table`."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pyramid_envs.bots.base import ask
from pyramid_envs.bots.factory import make_bot
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.inside import moves_of, replayed
from pyramid_envs.engine.records import Record
from pyramid_envs.engine.scenes import StateScene, scenes
from pyramid_envs.engine.state import State
from pyramid_envs.engine.streams import sequence
from pyramid_envs.kit.position import CHANCE
from pyramid_envs.web.frames import MAX_PAGE_MOVES, PERSON
from pyramid_envs.web.roster import Roster

DICE = "the dice"


@dataclass(frozen=True)
class Table:
    name: str  # up to any "~" it seeds the dice and the bots, so that a copy goes on alike
    game: Game
    moves: tuple[int, ...]
    players: list[str] | None  # a game with nobody seated can only be looked at

    def __post_init__(self) -> None:
        check_length(len(self.moves))

    @property
    def revision(self) -> str:
        """A request gives this, to say which position it is about."""
        return hashlib.sha256(repr((self.game, self.moves)).encode()).hexdigest()[:16]

    @property
    def people(self) -> list[int]:
        return [seat for seat, name in enumerate(self.players or ()) if name == PERSON]

    def record(self) -> Record:
        return Record(replayed(self.game, self.moves), self.players)

    def turn(self, state: State) -> str | None:
        """Who is to move: a bot's name, PERSON, DICE, or None at the end."""
        seat = state.current_player
        if seat is None:
            return None
        return DICE if seat == CHANCE else self.players[seat] if self.players else PERSON

    def after_person(self, move: str) -> "Table":
        state = self._state_in_play()
        if (turn := self.turn(state)) != PERSON:
            raise ValueError(f"that move cannot be made: it is for {turn} to move")
        state.play(move)
        return replace(self, moves=tuple(moves_of(state)))

    def advanced(self, roster: Roster) -> "Table":
        """After the dice or a bot. Each move has its own draw, so undoing keeps the dice."""
        state = self._state_in_play()
        seed = int.from_bytes(hashlib.sha256(self.name.partition("~")[0].encode()).digest())
        rng = np.random.default_rng(sequence(seed, len(self.moves)))
        if state.current_player == CHANCE:
            state.sample_chance(rng)
        elif (turn := str(self.turn(state))) == PERSON:
            raise ValueError("it is for a person to move")
        else:
            state.apply(
                ask(make_bot(roster.spec(turn), self.game, int(rng.integers(2**63))), state)
            )
        return replace(self, moves=tuple(moves_of(state)))

    def undone(self) -> "Table":
        made = last_decision(list(scenes(self._state_in_play())), self.people)
        if made is None:
            raise ValueError("there is no move to undo")
        return replace(self, moves=self.moves[:made])

    def _state_in_play(self) -> State:
        state = self.record().state
        if state.is_over:
            raise ValueError("the game is over")
        if not self.players:
            raise ValueError("nobody is seated at this game: play on from one of its positions")
        return state


def last_decision(story: Sequence[StateScene], seats: Sequence[int]) -> int | None:
    """How many moves came before the last one by any of these seats."""
    earlier = reversed(range(len(story) - 1))
    return next((made for made in earlier if story[made].position.player in seats), None)


def check_length(moves: int) -> None:
    if moves > MAX_PAGE_MOVES:
        raise ValueError(f"the page has a limit of {MAX_PAGE_MOVES:,} moves in a game")
