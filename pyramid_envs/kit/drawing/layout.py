"""The layout that the games share: a banner on top, a board on the left, the seats beside it."""

import math
from collections.abc import Iterator, Sequence

from pyramid_envs.kit.drawing import palette
from pyramid_envs.kit.drawing.palette import FADED, GOLD, INK, MIST, NIGHT, PAPER, SEATS, WHITE, mix
from pyramid_envs.kit.drawing.pieces import Sprite, seat_marker
from pyramid_envs.kit.drawing.scene import Scene
from pyramid_envs.kit.drawing.shapes import Box, Point, arrowhead, rect, text
from pyramid_envs.kit.position import CHANCE, NOBODY, OVER, Header
from pyramid_envs.kit.seats import is_in

WIDTH, HEIGHT = 1024, 720  # multiples of 16, which video encoders want
BANNER = Box(0, 0, WIDTH, 72)
TABLE = Box(16, 88, 992, 616)
BOARD = Box(16, 88, 616, 616)
SIDE = TABLE.trim(left=BOARD.width + 16)

_STATUS_X, _DICE_X = 312, 700
_CARD_HEADING = 38


def banner(
    scene: Scene[Header], prompt: str, dice: Sequence[Sprite] = (), setting_up: bool = False
) -> Iterator[str]:
    """The title, whose turn it is and what they must do, the latest roll and the last move."""
    s = scene.position
    yield rect(BANNER, NIGHT, 0)
    yield text((20, 36), scene.title, 23, PAPER, "start")
    seat, status = (NOBODY, "Setting up") if setting_up else _status(s)
    if seat != NOBODY:
        yield seat_marker(seat).around((_STATUS_X - 26, 36), 1.2)
    if s.player == OVER:
        prompt = "The decision limit was reached" if s.truncated else "Game over"
    yield text((_STATUS_X, 25), status, 21, WHITE, "start")
    yield text((_STATUS_X, 50), prompt, 15, MIST, "start")
    for place, die in enumerate(dice):
        yield die.around((_DICE_X + 56 * (place - (len(dice) - 1) / 2), 36))
    yield from _last_moves(scene)


def _status(s: Header) -> tuple[int, str]:
    if s.player == CHANCE:
        return s.turn, f"p{s.turn} to roll"
    if s.player != OVER:
        return s.player, f"p{s.player} to move"
    if s.winner != NOBODY:
        return s.winner, f"p{s.winner} wins"
    return NOBODY, "No winner"


def _last_moves(scene: Scene[Header]) -> Iterator[str]:
    """The last decision, and the chance move if there has been one since."""
    if scene.last is None:
        return
    right, decision = WIDTH - 20, scene.decision
    if decision is None:
        lines = ["Last move", scene.last.name]
    else:
        lines = [f"Last move, by {decision.mover}", decision.name]
        if scene.last.by_chance:
            lines[1] += f"; p{scene.last.seat}: {scene.last.name}"
    yield text((right, 24), lines[0], 14, MIST, "end")
    yield text((right, 47), lines[1], 18, GOLD, "end")


def board(box: Box = BOARD, surface: str = palette.WOOD) -> str:
    edge = rect(box._replace(y=box.y + 5), mix(surface, NIGHT, 0.55), 16)
    return edge + rect(box, surface, 16)


def cells(area: Box, width: int, gap: float) -> list[Box]:
    """A square board's cells in the order a1, b1, ... from the bottom left."""
    boxes = area.grid(width, width, gap)
    return sorted(boxes, key=lambda box: (-box.y, box.x))


def coordinates(boxes: Sequence[Box], width: int, away: float) -> Iterator[str]:
    """The files' letters and the ranks' numbers, that far outside `cells`."""
    for index in range(width):
        foot, side = boxes[index], boxes[index * width]
        yield text((foot.centre[0], foot.bottom + away), chr(ord("a") + index), 18)
        yield text((side.x - away, side.centre[1]), str(index + 1), 18)


def seat_boxes(s: Header, area: Box = SIDE) -> list[Box]:
    """A place for each seat's card; more than four take two columns."""
    seats = int(s.num_players)
    columns = math.ceil(seats / 4)
    return area.grid(columns, math.ceil(seats / columns), 12)[:seats]


def seat_card(s: Header, seat: int, box: Box, note: str) -> str:
    """An empty card with a heading; `inside` gives the room that is left on it."""
    playing = is_in(s, seat) or seat == s.winner or s.ranked
    paper = PAPER if playing else mix(PAPER, palette.FELT, 0.3)
    lit = seat == _status(s)[0]
    heading = box._replace(height=_CARD_HEADING)
    y = heading.centre[1]
    parts = [
        rect(box.inset(-4), GOLD, 16) if lit else "",
        rect(box, paper, 12),
        rect(heading.inset(3), mix(paper, SEATS[seat], 0.3), 9),
        seat_marker(seat).around((box.x + 22, y), 0.9),
        text((box.x + 42, y), f"p{seat}", 17, INK, "start"),
        arrowhead((box.x + 72, y), math.pi, 13, INK) if lit and s.player != OVER else "",
        text((box.right - 14, y), note if is_in(s, seat) else _outcome(s, seat), 15, INK, "end"),
    ]
    return "\n".join(parts)


def inside(card: Box) -> Box:
    return card.trim(_CARD_HEADING + 2, 10, 8, 10)


def caption(middle: Point, words: str, anchor: str = "middle") -> str:
    return text(middle, words, 14, FADED, anchor)


def _outcome(s: Header, seat: int) -> str:
    standing = "winner" if seat == s.winner else "return" if s.ranked else "out"
    return f"{standing} ({s.returns[seat]:+.2g})"
