"""What a game draws: parts, which a frame or a page then lays out in the room that it has."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from pyramid_envs.kit.drawing.layout import BOARD
from pyramid_envs.kit.drawing.pieces import Sprite
from pyramid_envs.kit.drawing.shapes import Box

Painter: TypeAlias = Callable[[Box], Iterable[str]]  # SVG elements that fill a box

_CARD = Box(0, 0, 300, 104)


class Card(NamedTuple):
    """What a seat has."""

    note: str  # for the heading
    body: Painter


@dataclass(frozen=True)
class Picture:
    prompt: str  # what the seat to move must do
    board: Painter
    cards: Sequence[Card]
    dice: Sequence[Sprite] = ()
    setting_up: bool = False
    board_in_frame: Box = BOARD  # the cards take the rest of the table
    board_alone: Box = BOARD  # a page scales each part by itself
    card_alone: Box = _CARD


class Choice(NamedTuple):
    """How a person makes a legal move: by clicking these spots in turn, or else with a button."""

    words: str  # as an order: "Drop the pyramid on c3"
    spots: tuple[str, ...] = ()  # as named by `shapes.spot`
    confirmed: bool = False  # whether the button follows the spots, which do not say enough
    cost: str = ""  # such as "a coin"; the last spot is then marked in another colour
