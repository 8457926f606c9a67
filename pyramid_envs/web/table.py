"""A game that is open on the server. It never changes: a move gives a new `Table`."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np

from pyramid_envs.bots.base import ask
from pyramid_envs.bots.factory import make_bot
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.inside import moves_of, replayed
from pyramid_envs.engine.records import Record
from pyramid_envs.engine.scenes import scenes
from pyramid_envs.engine.state import State
from pyramid_envs.engine.streams import sequence
from pyramid_envs.kit.position import CHANCE
from pyramid_envs.web.frames import MAX_PAGE_MOVES
from pyramid_envs.web.roster import Roster

PERSON = "human"  # what a record calls a seat that a person plays
DICE = "the dice"


@dataclass(frozen=True)
class Table:
    name: str  # it seeds the dice and the bots, so a game that is opened again goes on alike
    game: Game
    moves: tuple[int, ...]
    players: list[str] | None
    playing: bool  # or else it is only there to be looked at, and its players are only names

    def __post_init__(self) -> None:
        check_length(len(self.moves))
        if self.playing and not self.players:
            raise ValueError('a game that is to be played needs "players"')

    @property
    def revision(self) -> str:
        """A request gives this, to say which position it is about."""
        return hashlib.sha256(repr((self.game, self.moves)).encode()).hexdigest()[:16]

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
        seed = int.from_bytes(hashlib.sha256(self.name.encode()).digest())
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
        """Back at the last decision that a person made."""
        turns = [self.turn(scene.state) for scene in scenes(self.record().state)][:-1]
        asked = [made for made, turn in enumerate(turns) if turn == PERSON]
        if not (self.playing and asked):
            raise ValueError("there is no move to undo")
        return replace(self, moves=self.moves[: asked[-1]])

    def _state_in_play(self) -> State:
        state = self.record().state
        if state.is_over:
            raise ValueError("the game is over")
        if not self.playing:
            raise ValueError("nobody is seated at this game: play on from one of its positions")
        return state


def check_length(moves: int) -> None:
    if moves > MAX_PAGE_MOVES:
        raise ValueError(f"the page has a limit of {MAX_PAGE_MOVES:,} moves in a game")
