"""The names of the moves in Snowball Fight!"""

from pyramid_envs.kit import ActionGroup, Options

from .pieces import COLOUR_LETTERS, KINDS, LOOSE, PILES, STUMPS, TREES, colour_of, pyramid_name
from .position import Position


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


def action_name(s: Position, seat: int, action: int) -> str:
    return ACTION_NAMES[action]
