"""Snowball Fight! as a picture."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from pyramid_envs.kit import Array
from pyramid_envs.kit.drawing import layout
from pyramid_envs.kit.drawing.palette import COLOUR_NAMES, FADED, ICE, WHITE
from pyramid_envs.kit.drawing.picture import Card, Picture
from pyramid_envs.kit.drawing.pieces import Sprite, highlighted, lettered_pyramid, stack
from pyramid_envs.kit.drawing.scene import Move, Scene
from pyramid_envs.kit.drawing.shapes import Box, fine_print, path, spot, text
from pyramid_envs.kit.drawing.tray import tray
from pyramid_envs.kit.sets import has

from .pieces import (
    COLOUR_LETTERS,
    COLOURS,
    FOES,
    KINDS,
    NONE,
    PILES,
    PYRAMIDS,
    STOP,
    STRENGTH,
    TAKE,
    TOP,
    colour_of,
    size_of,
)
from .position import Position
from .text import MELEE, fighting_name, held_name

# Stacks first, then loose pyramids from the largest down.
ORDER = sorted(range(len(PILES)), key=lambda pile: (-len(PILES[pile]), -size_of(TOP[pile])))


def draw(scene: Scene[Position]) -> Picture:
    s = scene.position
    cards = [
        Card(f"strength {s.hand[seat] @ STRENGTH.repeat(COLOURS)}", partial(_hand, scene, seat))
        for seat in range(s.num_players)
    ]
    return Picture(
        _prompt(s),
        partial(_melee, scene),
        cards,
        setting_up=s.dealt < PYRAMIDS,
        board_in_frame=layout.PLAY_AREA._replace(width=392),
        board_alone=Box(0, 0, 520, 300),
        card_alone=_room_for_hand(len(cards)),
    )


def _room_for_hand(seats: int) -> Box:
    """The fewer the seats, the more pyramids each holds."""
    return Box(0, 0, 520, 330 // seats) if seats < 4 else Box(0, 0, 254, 480 // seats + 30)


def _melee(scene: Scene[Position], box: Box) -> Iterator[str]:
    s, move, x = scene.position, scene.decision, box.centre[0]
    dealing = s.dealt < PYRAMIDS
    yield layout.board(box, ICE)
    yield _snowdrift(box)
    yield spot(MELEE, box.inset(4), 14)
    yield text((x, box.y + 22), "Still to deal" if dealing else "The melee", 18)
    yield fine_print((x, box.bottom - 16), "1, 2 and 3 pips have strength 1, 5 and 25", 16, FADED)
    sent = move.number if move and move.number < TAKE else int(s.sent)
    piles = _piles(s.undealt if dealing else s.melee, sent, fighting_name)
    yield tray(box.trim(40, 12, 42, 12), piles, 1.3)


def _hand(scene: Scene[Position], seat: int, box: Box) -> Iterator[str]:
    move = scene.decision
    taken = _taken(move) if move and move.seat == seat else NONE
    pyramids = _piles(scene.position.hand[seat], taken, partial(held_name, seat))
    yield tray(box.inset(4), pyramids, 1.15)


def _prompt(s: Position) -> str:
    if s.dealt < PYRAMIDS:
        return "The pyramids are dealt, largest first"
    if s.sent == NONE:
        return "Send a pyramid, or a tree of three, into the melee"
    names = [COLOUR_NAMES[letter] for letter in COLOUR_LETTERS]
    foes = [name for colour, name in enumerate(names) if has(FOES[s.sent], colour)]
    if s.generals_due:
        generals = "two loose generals" if s.generals_due == 2 else "one more loose general"
        return f"Capture {generals}: {' or '.join(foes)}"
    (own,) = set(names) - set(foes)
    return f"Capture up to strength {s.budget}, of any colour but {own}"


def _snowdrift(box: Box) -> str:
    half = box.width / 2
    crest = f"M{box.x},{box.bottom - 34}q{half / 2},-16 {half},-4t{half},-4"
    return path(f"{crest}v26q0,16 -16,16h{32 - box.width}q-16,0 -16,-16z", WHITE)


def _taken(move: Move[Position]) -> int:
    return int(TOP[move.number - TAKE]) if TAKE <= move.number < STOP else NONE


@cache
def _pile(pile: int) -> Sprite:
    from_below = reversed(PILES[pile])
    return stack(
        [lettered_pyramid(size_of(p) + 1, COLOUR_LETTERS[colour_of(p)]) for p in from_below]
    )


def _piles(counts: Array, latest: int, name: Callable[[int], str]) -> list[Sprite]:
    """`counts` is by pile, or by pyramid. One copy of `latest` stands out."""
    copies = counts.tolist() + [0] * (len(PILES) - KINDS)
    return [
        (highlighted(_pile(pile)) if (pile, copy) == (latest, 0) else _pile(pile)).as_spot(
            name(pile)
        )
        for pile in ORDER
        for copy in range(copies[pile])
    ]
