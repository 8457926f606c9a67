"""Snowball Fight! as a picture."""

from collections.abc import Iterator
from functools import cache

from pyramid_envs.games.snowball_fight.pieces import (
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
from pyramid_envs.games.snowball_fight.position import Position
from pyramid_envs.kit import Array, has
from pyramid_envs.kit.drawing import layout
from pyramid_envs.kit.drawing.palette import ICE, WHITE
from pyramid_envs.kit.drawing.pieces import Sprite, highlighted, lettered_pyramid, stack
from pyramid_envs.kit.drawing.scene import Move, Scene
from pyramid_envs.kit.drawing.shapes import path, text
from pyramid_envs.kit.drawing.tray import tray

MELEE = layout.TABLE._replace(width=392)
HANDS = layout.TABLE.trim(left=MELEE.width + 16)

# Stacks first, then loose pyramids from the largest down.
ORDER = sorted(range(len(PILES)), key=lambda pile: (-len(PILES[pile]), -size_of(TOP[pile])))


def draw(scene: Scene[Position]) -> Iterator[str]:
    s, move = scene.position, scene.decision
    dealing = s.dealt < PYRAMIDS
    yield from layout.banner(scene, _prompt(s), setting_up=dealing)
    yield layout.board(MELEE, ICE)
    yield _snowdrift()
    yield text((MELEE.centre[0], MELEE.y + 26), "Still to deal" if dealing else "The melee", 18)
    yield layout.caption(
        (MELEE.centre[0], MELEE.bottom - 20), "1, 2 and 3 pips have strength 1, 5 and 25"
    )
    sent = move.number if move and move.number < TAKE else int(s.sent)
    yield tray(MELEE.trim(50, 12, 56, 12), _piles(s.undealt if dealing else s.melee, sent), 1.3)
    for seat, box in enumerate(layout.seat_boxes(s, HANDS)):
        strength = s.hand[seat] @ STRENGTH.repeat(COLOURS)
        yield layout.seat_card(s, seat, box, f"strength {strength}")
        taken = _taken(move) if move and move.seat == seat else NONE
        yield tray(layout.inside(box), _piles(s.hand[seat], taken), 1.15)


def _prompt(s: Position) -> str:
    if s.dealt < PYRAMIDS:
        return "The pyramids are dealt, largest first"
    if s.sent == NONE:
        return "Send a fighter or a tree"
    foes = " ".join(letter for c, letter in enumerate(COLOUR_LETTERS) if has(FOES[s.sent], c))
    if s.generals_due:
        return f"Take {s.generals_due} large and loose, from colours {foes}"
    return f"Take up to strength {s.budget}, from colours {foes}"


def _snowdrift() -> str:
    foot = f"M{MELEE.x},{MELEE.bottom - 44}"
    return path(f"{foot}q98,-22 196,-4t196,-6v38q0,16 -16,16h-360q-16,0 -16,-16z", WHITE)


def _taken(move: Move[Position]) -> int:
    return int(TOP[move.number - TAKE]) if TAKE <= move.number < STOP else NONE


@cache
def _pile(pile: int) -> Sprite:
    from_below = reversed(PILES[pile])
    return stack(
        [lettered_pyramid(size_of(p) + 1, COLOUR_LETTERS[colour_of(p)]) for p in from_below]
    )


def _piles(counts: Array, latest: int) -> list[Sprite]:
    """`counts` is by pile, or by pyramid. One copy of `latest` stands out."""
    copies = counts.tolist() + [0] * (len(PILES) - KINDS)
    return [
        highlighted(_pile(pile)) if pile == latest and copy == 0 else _pile(pile)
        for pile in ORDER
        for copy in range(copies[pile])
    ]
