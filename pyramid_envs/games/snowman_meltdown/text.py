"""Snowman Meltdown in words: the position, and what each move does."""

from pyramid_envs.kit import is_in, seat_after
from pyramid_envs.kit.drawing.picture import Choice
from pyramid_envs.kit.drawing.scene import Move
from pyramid_envs.kit.sets import has

from .board import CELLS, SUITS, TILES, WIDTH, cell_name
from .moves import END, FIELD, MELT, PAY, REFUSE, STRIKE, move_parts, strike_parts
from .position import CLOCK_LIMIT, GONE, NONE, SHIELDING, Position, cell_of, height_of, snowman_at
from .rules import free_moves

AXES = ("|", "-", "\\", "/")  # by suit
KEY = "(s2 | is the 2 of suns and its axis; p0:31 is p0's snowmen of heights 3 and 1; edges wrap)"


# The position as text.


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


def snowmen_on(s: Position, seat: int, cell: int) -> list[int]:
    return [man for man in s.snowmen[seat].tolist() if man != GONE and cell_of(man) == cell]


def _cell(s: Position, cell: int) -> list[str]:
    """The tile, then a line for each seat that stands on it."""
    if s.tile[cell] == NONE:
        return ["?"]
    suit, value = TILES[s.tile[cell]]
    lines = [f"{SUITS[suit][0]}{value} {AXES[suit]}"]
    for seat in range(s.num_players):
        if here := snowmen_on(s, seat, cell):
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


# Moves as a person makes them, and as they are told.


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
