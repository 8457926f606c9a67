"""A picture's parts in one frame: a banner on top, the board on the left, the seats beside it."""

import math
from collections.abc import Iterator

from pyramid_envs.kit.drawing.layout import PLAY_AREA, WIDTH
from pyramid_envs.kit.drawing.palette import FELT, GOLD, INK, MIST, NIGHT, PAPER, SEATS, WHITE, mix
from pyramid_envs.kit.drawing.picture import Card, Picture
from pyramid_envs.kit.drawing.pieces import seat_marker
from pyramid_envs.kit.drawing.scene import Scene
from pyramid_envs.kit.drawing.shapes import Box, arrowhead, rect, text
from pyramid_envs.kit.position import CHANCE, NOBODY, OVER, Header
from pyramid_envs.kit.seats import is_in, lowest_return, result_of

BANNER = Box(0, 0, WIDTH, 72)

_STATUS_X, _DICE_X = 312, 700
_STATUS_ROOM = 630  # its size times its letters, to end before the dice
_CARD_HEADING = 38
_CARDS_IN_A_COLUMN = 4


def framed(scene: Scene[Header], picture: Picture) -> Iterator[str]:
    yield from _banner(scene, picture)
    yield from picture.board(picture.board_in_frame)
    seats = len(picture.cards)
    columns = math.ceil(seats / _CARDS_IN_A_COLUMN)
    side = PLAY_AREA.trim(left=picture.board_in_frame.width + 16)
    boxes = side.grid(columns, math.ceil(seats / columns), 12)
    for seat, card in enumerate(picture.cards):
        yield from _card(scene.position, seat, card, boxes[seat])


def headline(s: Header, picture: Picture) -> tuple[int, str, str]:
    """The seat that matters now, or NOBODY; the headline; and a prompt to go under it."""
    if s.player == OVER:
        result = result_of(s) or "No winner"
        return s.winner, result, "The decision limit was reached" if s.truncated else "Game over"
    if picture.setting_up:
        return NOBODY, "Setting up", picture.prompt
    seat = _in_focus(s)
    return seat, f"p{seat} to {'roll' if s.player == CHANCE else 'move'}", picture.prompt


def has_lost(s: Header, seat: int) -> bool:
    return not (is_in(s, seat) or s.ranked or s.returns[seat] > lowest_return(s))


def note_on(s: Header, seat: int, card: Card) -> str:
    """The card's own note, until its seat has a result."""
    if seat == s.winner:
        return "1st place"
    if is_in(s, seat):
        return card.note
    if s.winner == NOBODY and not has_lost(s, seat):
        is_tie = len({*s.returns[: s.num_players]}) == 1
        return "tied" if is_tie else f"return {s.returns[seat]:+z.2f}"
    if not s.ranked:
        return "lost" if s.player == OVER else "out"
    place = 1 + round((1 - s.returns[seat]) * (s.num_players - 1) / 2)
    return f"{place}{({2: 'nd', 3: 'rd'}).get(place, 'th')} place"


def _in_focus(s: Header) -> int:
    return {CHANCE: s.turn, OVER: s.winner}.get(s.player, s.player)


def _banner(scene: Scene[Header], picture: Picture) -> Iterator[str]:
    """The title, whose turn it is and what they must do, the latest roll and the last move."""
    yield rect(BANNER, NIGHT, 0)
    yield text((20, 36), scene.title, 23, PAPER, "start")
    seat, words, prompt = headline(scene.position, picture)
    if seat != NOBODY:
        yield seat_marker(seat).around((_STATUS_X - 26, 36), 1.2)
    yield text((_STATUS_X, 25), words, min(21, _STATUS_ROOM / len(words)), WHITE, "start")
    yield text((_STATUS_X, 50), prompt, 15, MIST, "start")
    for place, die in enumerate(picture.dice):
        yield die.around((_DICE_X + 56 * (place - (len(picture.dice) - 1) / 2), 36))
    yield from _last_moves(scene)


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


def _card(s: Header, seat: int, card: Card, box: Box) -> Iterator[str]:
    paper = mix(PAPER, FELT, 0.3) if has_lost(s, seat) else PAPER
    heading = box._replace(height=_CARD_HEADING)
    y = heading.centre[1]
    if seat == _in_focus(s):
        yield rect(box.inset(-4), GOLD, 16)
    yield rect(box, paper, 12)
    yield rect(heading.inset(3), mix(paper, SEATS[seat], 0.3), 9)
    yield seat_marker(seat).around((box.x + 22, y), 0.9)
    yield text((box.x + 42, y), f"p{seat}", 17, INK, "start")
    if seat == _in_focus(s) and s.player != OVER:
        yield arrowhead((box.x + 72, y), math.pi, 13, INK)
    yield text((box.right - 14, y), note_on(s, seat, card), 15, INK, "end")
    yield from card.body(box.trim(_CARD_HEADING + 2, 10, 8, 10))
