"""Snowman Meltdown's moves as a person makes them, and as they are told."""

from pyramid_envs.kit import has, seat_after
from pyramid_envs.kit.drawing.picture import Choice
from pyramid_envs.kit.drawing.scene import Move

from .board import SUITS, TILES, cell_name
from .moves import END, FIELD, MELT, PAY, REFUSE, STRIKE, move_parts, strike_parts
from .position import Position, cell_of, height_of, snowman_at
from .rules import free_moves


def snowman_name(seat: int, snowman: int) -> str:
    return f"p{seat}'s {_snowman(snowman)}"


def choice(s: Position, action: int) -> Choice:
    if action >= STRIKE:
        victim, holdup = _strike(s, action)
        return Choice(f"{'Hold up' if holdup else 'Attack'} {victim}", (victim,), confirmed=True)
    if action >= END:
        answers = {END: "End the turn", PAY: f"Pay p{s.turn} a coin", REFUSE: "Refuse, and melt"}
        return Choice(answers[action])
    snowman = _own_snowman(s, action)
    own = snowman_name(s.turn, snowman)
    if action >= FIELD:
        cell = cell_name(cell_of(snowman))
        return Choice(f"Buy a force field on {cell}", (cell,), cost="a coin")
    if action >= MELT:
        return Choice(f"Melt the {_snowman(snowman)}", (own,), confirmed=True)
    cost = "" if has(free_moves(s, s.turn), action) else "a coin"
    return Choice(f"Move {_journey(s, action)}", (own, cell_name(move_parts(action)[1])), cost=cost)


def narrate(move: Move[Position], after: Position) -> str:
    if move.by_chance:
        suit, value = TILES[move.number]
        return f"The {value} of {SUITS[suit]} is laid on {cell_name(move.before.laid)}."
    return f"p{move.seat} {_deed(move.before, move.number)}."


def _deed(s: Position, action: int) -> str:
    if action >= STRIKE:
        victim, holdup = _strike(s, action)
        return f"holds up {victim}" if holdup else f"attacks {victim}, which melts"
    if action == REFUSE:
        return f"refuses, and the {_snowman(snowman_at(s.landing, s.victim_height))} melts"
    if action >= END:
        return "ends the turn" if action == END else f"pays p{s.turn} a coin"
    if action >= FIELD:
        return f"buys a force field on {cell_name(cell_of(_own_snowman(s, action)))}"
    if action >= MELT:
        return f"melts the {_snowman(_own_snowman(s, action))}"
    return f"moves {_journey(s, action)}"


def _snowman(snowman: int) -> str:
    return f"{height_of(snowman)}-high snowman on {cell_name(cell_of(snowman))}"


def _own_snowman(s: Position, action: int) -> int:
    """The one that a move, a melt or a force field is about."""
    slot = move_parts(action)[0] if action < MELT else action - (MELT if action < FIELD else FIELD)
    return int(s.snowmen[s.turn, slot])


def _journey(s: Position, action: int) -> str:
    fare = "" if has(free_moves(s, s.turn), action) else ", for a coin"
    return f"the {_snowman(_own_snowman(s, action))} to {cell_name(move_parts(action)[1])}{fare}"


def _strike(s: Position, action: int) -> tuple[str, int]:
    """The snowman struck, and whether it is a holdup."""
    opponent, height, holdup = strike_parts(action)
    return snowman_name(seat_after(s, s.turn, opponent), snowman_at(s.landing, height)), holdup
