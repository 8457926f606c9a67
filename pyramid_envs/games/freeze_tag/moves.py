"""The names of Freeze Tag's moves."""

from pyramid_envs.kit import ActionGroup, Options

from .board import DROPS, EXITS, LIFTED, ROUTE, STEPS, cell_name
from .rules import FACES, Position

SIZE_LETTERS = "sml"
CHANCE_NAMES = ["roll " + "".join(SIZE_LETTERS[size] for size in face) for face in FACES]


def groups(options: Options) -> list[ActionGroup]:
    return [
        ActionGroup(
            len(STEPS), "b1-b2", "A step, ordered by the cell left, then the cell reached."
        ),
        ActionGroup(len(EXITS), "c5-off", "Leave from the far row, left to right."),
        ActionGroup(len(DROPS), "drop c3", "Put the lifted piece on a cell."),
    ]


def action_name(s: Position, seat: int, action: int) -> str:
    source, target = ROUTE[s.side[seat], action].tolist()
    if source == LIFTED:
        return f"drop {cell_name(target)}"
    return f"{cell_name(source)}-{cell_name(target)}"
