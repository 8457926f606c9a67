"""Snowball Fight! in words: the names of its moves, the position, and what each move does."""

from collections.abc import Iterable

from pyramid_envs.kit import ActionGroup, Array, Options, is_in
from pyramid_envs.kit.drawing.palette import COLOUR_NAMES
from pyramid_envs.kit.drawing.picture import Choice
from pyramid_envs.kit.drawing.scene import Move
from pyramid_envs.kit.sets import has

from .pieces import (
    COLOUR_LETTERS,
    COLOURS,
    FOES,
    KINDS,
    LOOSE,
    NONE,
    PILES,
    PYRAMIDS,
    SIZES,
    STOP,
    STRENGTH,
    STUMPS,
    TAKE,
    TREES,
    colour_of,
    pyramid_name,
    pyramid_of,
    size_of,
)
from .position import Position

MELEE = "the melee"
_RANKS = ("infantryman", "captain", "general")


def pile_name(pile: tuple[int, ...]) -> str:
    top, *below = map(pyramid_name, pile)
    return f"{top} on {' '.join(below)}" if below else top


def _colours_from_below(tree: tuple[int, ...]) -> str:
    return " ".join(COLOUR_LETTERS[colour_of(pyramid)] for pyramid in reversed(tree))


CHANCE_NAMES = [f"deal {pyramid_name(pyramid)}" for pyramid in range(KINDS)]
ACTION_NAMES = [
    *(f"send {pile_name(pile)}" for pile in LOOSE),
    *(f"tree {_colours_from_below(tree)}" for tree in TREES),
    *(f"take {pile_name(pile)}" for pile in PILES),
    "stop",
]


def groups(options: Options) -> list[ActionGroup]:
    return [
        ActionGroup(len(LOOSE), "send r2", "Send one fighter, by size and then colour."),
        ActionGroup(
            len(TREES), "tree r y b", "Send a tree, by colour of general, captain and infantryman."
        ),
        ActionGroup(len(LOOSE), "take b1", "Capture a loose pyramid, in the order of sending."),
        ActionGroup(len(TREES), "take b1 on y2 r3", "Capture the top of a tree, likewise."),
        ActionGroup(
            len(STUMPS), "take y2 on r3", "Capture the top of a stump, by its colours from below."
        ),
        ActionGroup(1, "stop", "Capture no more."),
    ]


# The position as text.


def describe(s: Position) -> str:
    stacks = (pile_name(PILES[p]) for p in range(KINDS, len(PILES)) for _ in range(s.melee[p]))
    lines = [
        f"Loose in the melee: {_pyramids(s.melee)}",
        f"Stacks in the melee: {_listed(stacks, ', ')}",
        *(f"p{seat}{_hand(s, seat)}" for seat in range(s.num_players)),
        "(sizes 3, 2 and 1 have strength 25, 5 and 1)",
    ]
    if s.dealt < PYRAMIDS:
        lines.append(f"Still to deal: {_pyramids(s.undealt)}")
    if s.sent != NONE:
        lines.append(_capturing(s))
    return "\n".join(lines)


def _listed(names: Iterable[str], separator: str) -> str:
    return separator.join(filter(None, names)) or "none"


def _pyramids(counts: Array) -> str:
    """Largest first, with a bar between sizes."""
    rows = [[pyramid_of(size, colour) for colour in range(COLOURS)] for size in range(SIZES)]
    names = (" ".join(pyramid_name(p) for p in row for _ in range(counts[p])) for row in rows[::-1])
    return _listed(names, " | ")


def _hand(s: Position, seat: int) -> str:
    if not is_in(s, seat):
        return " is out"
    strength = s.hand[seat] @ STRENGTH.repeat(COLOURS)
    return f" (strength {strength}): {_pyramids(s.hand[seat])}"


def _capturing(s: Position) -> str:
    foes = " ".join(letter for c, letter in enumerate(COLOUR_LETTERS) if has(FOES[s.sent], c))
    left = f"generals to take: {s.generals_due}" if s.generals_due else f"strength left: {s.budget}"
    return f"After {ACTION_NAMES[s.sent]}, p{s.turn} captures from colours {foes}; {left}"


# Moves as a person makes them, and as they are told.


def held_name(seat: int, pyramid: int) -> str:
    return f"p{seat}'s {_pyramid(pyramid)}"


def fighting_name(pile: int) -> str:
    return "the " + " on a ".join(map(_pyramid, PILES[pile]))


def choice(s: Position, action: int) -> Choice:
    if action == STOP:
        return Choice("Stop capturing")
    if action >= TAKE:
        pile = fighting_name(action - TAKE)
        return Choice(f"Capture {pile}", (pile,))
    from_below = (held_name(s.turn, pyramid) for pyramid in reversed(PILES[action]))
    return Choice(f"Send {_sent(action)}", (*from_below, MELEE))


def narrate(move: Move[Position], after: Position) -> str:
    s, action = move.before, move.number
    if move.by_chance:
        return f"p{s.dealt % s.num_players} is dealt a {_pyramid(action)}."
    if action == STOP:
        return f"p{move.seat} stops capturing."
    if action >= TAKE:
        return f"p{move.seat} captures {fighting_name(action - TAKE)}."
    return f"p{move.seat} sends {_sent(action)}."


def _pyramid(pyramid: int) -> str:
    return f"{COLOUR_NAMES[COLOUR_LETTERS[colour_of(pyramid)]]} {_RANKS[size_of(pyramid)]}"


def _sent(pile: int) -> str:
    pyramids = [_pyramid(pyramid) for pyramid in reversed(PILES[pile])]
    return f"a {pyramids[0]}" if len(pyramids) == 1 else f"a tree: {', '.join(pyramids)}"
