"""The names of Martianopoly's moves."""

from pyramid_envs.kit import ActionGroup, Options, seat_after

from .board import ROLLS
from .pieces import COLOUR_LETTERS, colour_of, points_of
from .position import BUILD, COLLECT, ROB, TAKE, Position
from .rules import action_counts

CHANCE_NAMES = [f"roll {low} {high}" for low, high in ROLLS] + [
    f"nest {letter}" for letter in COLOUR_LETTERS
]


def groups(options: Options) -> list[ActionGroup]:
    lots, opponents, takes, colours, payments = action_counts(options)
    return [
        ActionGroup(lots, "collect 7", "Take the top piece of a nest, by lot."),
        ActionGroup(opponents, "rob p1", "Name the opponent to rob, clockwise from the mover."),
        ActionGroup(takes, "take r3", "Take a piece from that opponent, by colour, then points."),
        ActionGroup(colours, "build r", "Start a tree, by colour."),
        ActionGroup(payments, "pay r1", "Pay a piece towards the rent, by colour, then points."),
    ]


def piece_name(piece: int) -> str:
    return f"{COLOUR_LETTERS[colour_of(piece)]}{points_of(piece)}"


def action_name(s: Position, seat: int, action: int) -> str:
    firsts = s.first_action.tolist()
    kind = sum(first <= action for first in firsts) - 1
    choice = action - firsts[kind]
    if kind == COLLECT:
        return f"collect {choice}"
    if kind == ROB:
        return f"rob p{seat_after(s, seat, choice + 1)}"
    if kind == BUILD:
        return f"build {COLOUR_LETTERS[choice]}"
    return f"{'take' if kind == TAKE else 'pay'} {piece_name(choice)}"
