"""Snowball Fight! as text."""

from collections.abc import Iterable

from pyramid_envs.kit import Array, has, is_in

from .moves import ACTION_NAMES, pile_name
from .pieces import (
    COLOUR_LETTERS,
    COLOURS,
    FOES,
    KINDS,
    NONE,
    PILES,
    PYRAMIDS,
    SIZES,
    STRENGTH,
    pyramid_name,
    pyramid_of,
)
from .position import Position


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
