"""The numbers and names of Snowman Meltdown's moves."""

from pyramid_envs.kit import ActionGroup, Options, rule, seat_after
from pyramid_envs.kit.offers import AT_ONCE

from .board import CELLS, SUITS, TILES, cell_name
from .by_slot import SLOTS
from .position import FULL_HEIGHT, GONE, Position, cell_of, height_of

# The `move` actions come first, as 16 * slot + cell. The other kinds start at these numbers.
MELT = SLOTS * CELLS  # by slot
FIELD = MELT + SLOTS  # by slot
END, PAY, REFUSE, STRIKE = range(FIELD + SLOTS, FIELD + SLOTS + 4)  # see `strike_action`
MOST_MOVES = SLOTS * 10 + AT_ONCE  # each has 8 neighbours, two cells on, and all the way round

CHANCE_NAMES = [f"tile {SUITS[suit][0]}{value}" for suit, value in TILES]


@rule
def move_parts(action: int) -> tuple[int, int]:
    """A `move` action's slot, and the cell that it reaches."""
    return action >> 4, action & (CELLS - 1)


@rule
def strike_action(opponent: int, height: int, holdup: int) -> int:
    """`opponent` counts clockwise from the mover, from 1; `holdup` is 0 for an attack."""
    return STRIKE + ((opponent - 1) * FULL_HEIGHT + height - 1) * 2 + holdup


@rule
def strike_parts(action: int) -> tuple[int, int, int]:
    """The arguments of `strike_action`."""
    target, holdup = divmod(action - STRIKE, 2)
    return target // FULL_HEIGHT + 1, target % FULL_HEIGHT + 1, holdup


def groups(options: Options) -> list[ActionGroup]:
    return [
        ActionGroup(
            MELT, "move b2 3 c3", "Move a snowman, by slot and then the cell that it reaches."
        ),
        ActionGroup(SLOTS, "melt b2 3", "Melt a snowman of your own, by slot."),
        ActionGroup(SLOTS, "field b2", "Put a force field on a snowman's cell, by slot."),
        ActionGroup(1, "end", "End the turn without a force field."),
        ActionGroup(1, "pay", "Give a coin to the seat that holds you up."),
        ActionGroup(1, "refuse", "Keep the coin and melt."),
        ActionGroup(
            (options["num_players"] - 1) * FULL_HEIGHT * 2,
            "attack p1 2",
            "By opponent (clockwise) and height: the attack, then the holdup.",
        ),
    ]


def action_name(s: Position, seat: int, action: int) -> str:
    if action >= STRIKE:
        opponent, height, holdup = strike_parts(action)
        return f"{'holdup' if holdup else 'attack'} p{seat_after(s, seat, opponent)} {height}"
    if action >= END:
        return ("end", "pay", "refuse")[action - END]
    if action >= FIELD:
        return _snowman_action(s, seat, "field", action - FIELD)
    if action >= MELT:
        return _snowman_action(s, seat, "melt", action - MELT)
    slot, landing = move_parts(action)
    return _snowman_action(s, seat, "move", slot, landing)


def _snowman_action(s: Position, seat: int, verb: str, slot: int, landing: int = 0) -> str:
    snowman = int(s.snowmen[seat, slot])
    if snowman == GONE:
        return f"{verb} with empty slot {slot}"
    cell = cell_of(snowman)
    words = [verb, cell_name(cell)]
    if verb != "field":
        words.append(str(height_of(snowman)))
    if verb == "move":
        words.append(cell_name(landing))
    return " ".join(words)
