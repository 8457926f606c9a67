"""The names of Snowman's moves."""

from pyramid_envs.kit import ActionGroup, Options

from .rules import FACES, PARTS, Position

PART_NAMES = ("bottom", "belly", "head")
CHANCE_NAMES = [f"roll {face + 1}" for face in range(FACES)]


def groups(options: Options) -> list[ActionGroup]:
    meaning = "Move the bottom, the belly or the head, with whatever it carries."
    return [ActionGroup(PARTS, "move belly", meaning)]


def action_name(s: Position, seat: int, action: int) -> str:
    return f"move {PART_NAMES[action]}"
