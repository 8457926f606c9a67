"""The moves of Snowball Fight! as a person makes them, and as they are told."""

from pyramid_envs.kit.drawing.palette import COLOUR_NAMES
from pyramid_envs.kit.drawing.picture import Choice
from pyramid_envs.kit.drawing.scene import Move

from .pieces import COLOUR_LETTERS, PILES, STOP, TAKE, colour_of, size_of
from .position import Position

MELEE = "the melee"
_RANKS = ("infantryman", "captain", "general")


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
