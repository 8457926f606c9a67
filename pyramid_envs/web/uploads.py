"""The record that a request brings. In a game with secrets, the browser holds it sealed.

The server keeps no games. So where people play a game with secrets, each move of the dice or of a
bot goes to the browser as a nonce and a signature of that move, under a key that never leaves this
computer. The server finds the move again by signing each that was open.
"""

import hmac
import secrets
from dataclasses import dataclass
from functools import cache
from typing import Any

import platformdirs
from filelock import FileLock

from pyramid_envs.engine.record_format import record_of
from pyramid_envs.engine.records import Record, parse_record, play_named
from pyramid_envs.engine.scenes import scenes
from pyramid_envs.engine.state import IllegalMoveError, State
from pyramid_envs.io.checks import short_repr
from pyramid_envs.io.files import write_file
from pyramid_envs.web.frames import MAX_PAGE_MOVES, PERSON, Json

_SEALED = "sealed:"


@dataclass(frozen=True)
class Upload:
    record: Record
    moves: list[str]  # as the browser holds them

    def __post_init__(self) -> None:
        if len(self.moves) > MAX_PAGE_MOVES:
            raise ValueError(f"the page has a limit of {MAX_PAGE_MOVES:,} moves in a game")

    @classmethod
    def read(cls, content: bytes) -> "Upload":
        moves: list[str] = []

        def play(record: Record, move: Any) -> None:
            if not keeps_secrets(record):
                return moves.append(play_named(record, move))
            is_sealed = isinstance(move, str) and move.startswith(_SEALED)
            if is_sealed:
                record.state.play(_unsealed(record, move))
            moves.append(move if is_sealed else _play_discreetly(record, move))

        return cls(parse_record(content, play), moves)

    @classmethod
    def of(cls, record: Record) -> "Upload":
        """A whole record, as the browser may have it."""
        moves = [scene.last for scene in scenes(record.state) if scene.last]
        if not keeps_secrets(record) or record.state.is_over:
            return cls(record, [move.name for move in moves])
        known = people(record)
        held = [x.name if x.before.player in known else _sealed(record, x.name) for x in moves]
        return cls(record, held)

    @property
    def state(self) -> State:
        return self.record.state

    def with_last_move(self) -> "Upload":
        """After the dice or a bot have moved in the state."""
        name = self.state.history[-1]
        held = _sealed(self.record, name) if keeps_secrets(self.record) else name
        return Upload(self.record, [*self.moves, held])

    def as_held(self) -> Json:
        return record_of(*self.record) | {"moves": self.moves}


def people(record: Record) -> list[int]:
    return [seat for seat, name in enumerate(record.players or ()) if name == PERSON]


def keeps_secrets(record: Record) -> bool:
    """Those who only watch bots may see everything."""
    return record.state.game.has_secrets and bool(people(record))


def signed(text: str) -> bytes:
    return hmac.digest(_key(), text.encode(), "sha256")


def _sealed(record: Record, name: str, nonce: str | None = None) -> str:
    """The signature covers the people's seats, so that nobody can change places and look."""
    nonce = nonce or secrets.token_hex(8)
    return f"{_SEALED}{nonce}:{signed(f'{nonce} {people(record)} {name}').hex()[:16]}"


def _unsealed(record: Record, move: str) -> str:
    state, nonce = record.state, move.split(":")[1]
    for name in state.legal_moves() or state.chance_outcomes():
        if _sealed(record, name, nonce) == move:
            return name
    raise ValueError(
        "this game's secrets were sealed for people in other seats, or on another computer. "
        "To change seats, finish the game, save it, and open that file"
    )


def _play_discreetly(record: Record, move: Any) -> str:
    try:
        return play_named(record, move)
    except IllegalMoveError:  # whose message lists the legal moves, which may be a secret
        raise ValueError(f"move {short_repr(move)} is illegal") from None


@cache
def _key() -> bytes:
    """It outlasts the server, and is not in the cache, which may be deleted."""
    folder = platformdirs.user_state_path("pyramid-envs", appauthor=False)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(folder / "seal.lock"):
        if not (file := folder / "seal.key").exists():
            write_file(file, secrets.token_bytes(32))
        return file.read_bytes()
