"""What a picture shows: a position, and the moves that have just been made."""

from dataclasses import dataclass, replace
from typing import Any, Generic, Self, TypeVar

from pyramid_envs.kit.position import CHANCE, Header

P = TypeVar("P", bound=Header, covariant=True)


HIDDEN, HIDDEN_NAME = -1, "?"  # the number and the name of a move that the viewer did not see


@dataclass(frozen=True)
class Move(Generic[P]):
    before: P
    number: int  # the action, or the chance outcome
    name: str

    @property
    def by_chance(self) -> bool:
        return self.before.player == CHANCE

    @property
    def is_hidden(self) -> bool:
        return self.number == HIDDEN

    @property
    def seat(self) -> int:
        """The seat that decided, or in whose turn chance moved."""
        return int(self.before.turn if self.by_chance else self.before.player)

    @property
    def mover(self) -> str:
        return "chance" if self.by_chance else f"p{self.seat}"


@dataclass(frozen=True)
class Scene(Generic[P]):
    title: str
    position: P
    last: Move[P] | None = None
    decision: Move[P] | None = None  # the latest of each kind
    chance: Move[P] | None = None

    def after(self, move: Move[Any], **changes: Any) -> Self:
        """With `move` as the last one, and the latest of its kind unless it is hidden."""
        changes["chance" if move.by_chance else "decision"] = None if move.is_hidden else move
        return replace(self, last=move, **changes)
