"""What a seat sees of Snowman: the race, the circuit from its own entry, and its moves' results."""

from pyramid_envs.kit import Array, Feature, Options, rule, seat_after, steps_to
from pyramid_envs.kit.marks import mark, mark_row, mark_set
from pyramid_envs.kit.sets import only, pop
from pyramid_envs.kit.vectors import places_at_least, places_equal

from .options import LONGEST_CIRCUIT
from .rules import (
    BOTTOM,
    FACES,
    FINISHING_SQUARES,
    PARTS,
    Layout,
    Position,
    finish,
    progress_after,
    top_of,
)

PROGRESS, DISTANCE, SUNS, OPPONENTS, ENTRY, TURN, ROLL = range(7)
EFFECTS, GAIN, GAPS, SUNS_AHEAD, OPPONENTS_AHEAD = range(7, 12)
AHEAD = PARTS * FACES
WIDE_GAP = 7  # all gaps from this width up look alike


def features(options: Options) -> list[Feature]:
    n, length = options["num_players"], options["circuit_length"]
    road = length + FINISHING_SQUARES + 1
    opposing_units = (n - 1) * (PARTS if options["variant"] == "piggyback" else 1)
    ahead = (PARTS, PARTS, FACES)
    return [
        Feature("progress", (n, PARTS, road + 1), 1, "Each part's place, by seat, part, progress."),
        Feature("distance", (n, PARTS), road, "Each part's distance from the finish."),
        Feature("suns", (length,), 1, "Squares with a sun, counted from my entry."),
        Feature("opponents", (length,), 1, "Squares with an opponent, likewise."),
        Feature("entry", (n - 1, 3), 1, "Whether each opponent enters 1, 2 or 3 quarters on."),
        Feature("turn", (n,), 1, "Whose turn it is."),
        Feature("roll", (FACES,), 1, "The roll to be played."),
        Feature(
            "effects",
            (PARTS, 7),
            1,
            "For each of my actions: it is legal, carries a part, gains by passing an opponent, "
            "sends a part back from a sun, ends where it began, stacks, reaches the finish.",
        ),
        Feature(
            "gain",
            (PARTS, PARTS),
            min(FACES + opposing_units, length + 1),
            "The progress that each action gives each part.",
        ),
        Feature(
            "gaps",
            (PARTS, PARTS, WIDE_GAP + 1),
            1,
            "After each action, how far each part is from the one ahead (the bottom, from the "
            f"finish): 0 to {WIDE_GAP - 1} squares, or more.",
        ),
        Feature("suns_ahead", ahead, 1, "After each action, suns 1, 2, 3 squares ahead of a part."),
        Feature("opponents_ahead", ahead, 1, "The same for opponents."),
    ]


@rule
def distance_round(s: Position, me: int, square: int) -> int:
    """How far a square is from my entry."""
    distance = square - s.entry[me]
    return distance + s.circuit_length if distance < 0 else distance


@rule
def from_entry(s: Position, me: int, squares: int) -> int:
    """A set of squares, counted from my entry."""
    entry, last = s.entry[me], s.circuit_length - s.entry[me] - 1
    onward, wrapped = squares >> entry & ~(-2 << last), squares & only(entry) - 1
    return onward | wrapped << last << 1  # two shifts, since one of 64 would be undefined


@rule
def observe_seat(s: Position, me: int, other: int, view: Array) -> None:
    seat = seat_after(s, me, other)
    for part in range(PARTS):
        progress, row = s.progress[seat, part], other * PARTS + part
        mark(s, view, PROGRESS, row * (finish(s) + 1) + progress, 1)
        mark(s, view, DISTANCE, row, finish(s) - progress)
    if other:
        length, distance = s.circuit_length, distance_round(s, me, s.entry[seat])
        quarters = 1 + (2 * distance >= length) + (4 * distance >= 3 * length)
        mark(s, view, ENTRY, (other - 1) * 3 + quarters - 1, 1)


@rule
def mark_squares(s: Position, view: Array, feature: int, squares: int) -> None:
    while squares:
        square, squares = pop(squares)
        mark(s, view, feature, square, 1)


@rule
def observe_circuit(s: Position, me: int, view: Array) -> tuple[int, int]:
    """Gives the sets of squares with a sun and with an opponent, counted from my entry."""
    taken = places_at_least(s.occupant, 0, LONGEST_CIRCUIT, 0)
    opponents = from_entry(s, me, taken & ~places_equal(s.occupant, 0, LONGEST_CIRCUIT, me))
    suns = from_entry(s, me, places_equal(s.sunny, 0, LONGEST_CIRCUIT, 1))
    mark_squares(s, view, SUNS, suns)
    mark_squares(s, view, OPPONENTS, opponents)
    return suns, opponents


@rule
def observe_effects(s: Position, me: int, unit: int, after: Layout, view: Array) -> None:
    origin, top = s.progress[me, unit], top_of(s, me, unit)
    counted, ends = origin + s.roll, after[unit]
    hops, melts, stays = ends > counted, after[top] < counted, ends == origin
    stacks = (unit > BOTTOM) & (ends == s.progress[me, max(unit - 1, BOTTOM)])
    effects = (True, top > unit, hops, melts, stays, stacks, ends == finish(s))
    mark_row(s, view, EFFECTS, unit, effects)


@rule
def in_reach(s: Position, squares: int, progress: int) -> int:
    """The faces of the die that would count out to one of these squares."""
    faces_on_circuit = min(max(s.circuit_length - progress, 0), FACES)
    return (squares >> min(progress, s.circuit_length - 1)) & (only(faces_on_circuit) - 1)


@rule
def observe_move(s: Position, me: int, unit: int, suns: int, opponents: int, view: Array) -> None:
    after = progress_after(s, me, unit, s.roll)
    observe_effects(s, me, unit, after, view)
    ahead, near_suns, near_opponents = finish(s), 0, 0
    for part in range(PARTS):
        progress, row = after[part], unit * PARTS + part
        mark(s, view, GAIN, row, progress - s.progress[me, part])
        mark(s, view, GAPS, row * (WIDE_GAP + 1) + min(ahead - progress, WIDE_GAP), 1)
        near_suns |= in_reach(s, suns, progress) << part * FACES
        near_opponents |= in_reach(s, opponents, progress) << part * FACES
        ahead = progress
    mark_set(s, view, SUNS_AHEAD, unit * AHEAD, near_suns, AHEAD)
    mark_set(s, view, OPPONENTS_AHEAD, unit * AHEAD, near_opponents, AHEAD)


@rule
def observe(s: Position, me: int, view: Array) -> None:
    suns, opponents = observe_circuit(s, me, view)
    for other in range(s.num_players):
        observe_seat(s, me, other, view)
    mark(s, view, TURN, steps_to(s, me, s.turn), 1)
    if s.roll:
        mark(s, view, ROLL, s.roll - 1, 1)
    units = s.movable if me == s.player else 0
    while units:
        unit, units = pop(units)
        observe_move(s, me, unit, suns, opponents, view)
