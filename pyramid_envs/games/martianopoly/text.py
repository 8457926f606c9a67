"""Martianopoly as text."""

from pyramid_envs.kit import is_in

from .board import CORNER_NAMES, LOT_BESIDE, SQUARES
from .moves import piece_name
from .pieces import CENTRE, COLOUR_LETTERS, PIECES, RENT, piece_of
from .position import BUILD, COLLECT, PAY, ROB, TAKE, Position, owner

ROWS = SQUARES // 2


def describe(s: Position) -> str:
    heading = f"{'sq':>2} {'tokens':<11} lot"
    rows = [(heading, heading)] + [(_square(s, row), _square(s, row + ROWS)) for row in range(ROWS)]
    lines = [f"{left:<39}| {right}".rstrip() for left, right in rows]
    lines.append("(pieces are listed from the bottom up)")
    lines += [_seat(s, seat) for seat in range(s.num_players)]
    lines.append(f"Centre: {_hand(s, CENTRE)}")
    lines.append("Rent goes to: " + ", ".join(_ownership(s, c) for c in range(s.colours)))
    if s.roll[0]:
        lines.append(f"Last roll: {s.roll[0]} and {s.roll[1]}")
    return "\n".join(lines + _task(s))


def _holder(holder: int) -> str:
    return "the centre" if holder == CENTRE else f"p{holder}"


def _square(s: Position, square: int) -> str:
    seats = [seat for seat in range(s.num_players) if is_in(s, seat) and s.square[seat] == square]
    beside = CORNER_NAMES.get(square) or _lot(s, int(LOT_BESIDE[square]))
    return f"{square:>2} {' '.join(map(_holder, seats)):<11} {beside}"


def _lot(s: Position, lot: int) -> str:
    if s.nest[lot]:
        return f"{lot:>2} nest {_stack(s, lot, [1, 2, 3][: s.nest[lot]])}"
    if s.tree[lot]:
        return f"{lot:>2} tree {_stack(s, lot, [3, 2, 1][: s.tree[lot]])} rent {RENT[s.tree[lot]]}"
    return f"{lot:>2} ."


def _stack(s: Position, lot: int, sizes: list[int]) -> str:
    return " ".join(piece_name(piece_of(s.colour[lot], points)) for points in sizes)


def _hand(s: Position, holder: int) -> str:
    pieces = [piece_name(piece) for piece in range(PIECES) for _ in range(s.hand[holder, piece])]
    return f"{' '.join(pieces)} (worth {s.wealth[holder]})" if pieces else "nothing"


def _seat(s: Position, seat: int) -> str:
    if not is_in(s, seat):
        return f"p{seat}: out"
    misses = ("", ", misses a turn", ", misses two turns")[s.misses[seat]]
    return f"p{seat}: {_hand(s, seat)}{misses}"


def _ownership(s: Position, colour: int) -> str:
    return f"{COLOUR_LETTERS[colour]} {_holder(owner(s, colour))}"


def _task(s: Position) -> list[str]:
    tasks = {
        COLLECT: f"Allowance left to collect from the nests: {s.amount}",
        ROB: f"Allowance to take from an opponent: {s.amount}",
        TAKE: f"Allowance left to take from {_holder(s.partner)}: {s.amount}",
        BUILD: f"To build on lot {LOT_BESIDE[s.square[s.turn]]}",
        PAY: f"Rent left to pay to {_holder(s.partner)}: {s.amount}",
    }
    return [tasks[s.phase]] if s.phase in tasks else []
