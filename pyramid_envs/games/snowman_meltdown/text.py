"""Snowman Meltdown as text."""

from pyramid_envs.kit import is_in

from .board import CELLS, SUITS, TILES, WIDTH, cell_name
from .position import CLOCK_LIMIT, GONE, NONE, SHIELDING, Position, cell_of, height_of

AXES = ("|", "-", "\\", "/")  # by suit
KEY = "(s2 | is the 2 of suns and its axis; p0:31 is p0's snowmen of heights 3 and 1; edges wrap)"


def describe(s: Position) -> str:
    seats = [_seat(s, seat) for seat in range(s.num_players)]
    return "\n".join([*_board(s), KEY, *seats, *_decision(s)])


def _board(s: Position) -> list[str]:
    cells = [_cell(s, cell) for cell in range(CELLS)]
    width = max(10, *(len(line) for cell in cells for line in cell)) + 2
    border = "  +" + ("-" * width + "+") * WIDTH
    lines = [border]
    for rank in reversed(range(WIDTH)):
        row = cells[rank * WIDTH : (rank + 1) * WIDTH]
        for depth in range(max(2, *map(len, row))):
            texts = (cell[depth] if depth < len(cell) else "" for cell in row)
            label = " " if depth else rank + 1
            lines.append(f"{label} :" + "".join(f"{text:^{width}}:" for text in texts))
        lines.append(border)
    return [*lines, "   " + " ".join(f"{file:^{width}}" for file in "abcd").rstrip()]


def _cell(s: Position, cell: int) -> list[str]:
    """The tile, then a line for each seat that stands on it."""
    if s.tile[cell] == NONE:
        return ["?"]
    suit, value = TILES[s.tile[cell]]
    lines = [f"{SUITS[suit][0]}{value} {AXES[suit]}"]
    for seat in range(s.num_players):
        here = [man for man in s.snowmen[seat].tolist() if man != GONE and cell_of(man) == cell]
        if here:
            heights = "".join(str(height_of(snowman)) for snowman in here)
            lines.append(f"p{seat}:{heights}{' field' if s.field[seat] == cell else ''}")
    return lines


def _seat(s: Position, seat: int) -> str:
    name = f"p{seat} ({SUITS[s.suit[seat]]})"
    if not is_in(s, seat):
        return f"{name}: out"
    coins = f"{s.coins[seat]} coin{'' if s.coins[seat] == 1 else 's'}"
    warning = ", must melt next" if s.clock[seat] == CLOCK_LIMIT else ""
    return f"{name}: {coins}, clock {s.clock[seat]} of {CLOCK_LIMIT}{warning}"


def _decision(s: Position) -> list[str]:
    if s.phase == SHIELDING and s.player == s.turn:
        return [f"p{s.turn} may pay a coin for a force field"]
    if s.landing == NONE:
        return []
    cell = cell_name(s.landing)
    if s.victim == NONE:
        return [f"p{s.turn} has landed on {cell}, and must attack or hold up a snowman there"]
    return [f"p{s.turn} holds up p{s.victim}'s snowman of height {s.victim_height} on {cell}"]
