"""Martianopoly in words: the names of its moves, the position, and what each move does."""

from pyramid_envs.kit import ActionGroup, Options, is_in, seat_after
from pyramid_envs.kit.drawing.palette import COLOUR_NAMES
from pyramid_envs.kit.drawing.picture import Choice
from pyramid_envs.kit.drawing.scene import Move

from .board import CORNER_NAMES, EERFGNIKRAP, LIAJ, LOT_BESIDE, NONE, OG, OG_OT_LIAJ, ROLLS, SQUARES
from .pieces import CENTRE, COLOUR_LETTERS, PIECES, RENT, colour_of, piece_of, points_of
from .position import BUILD, COLLECT, PAY, ROB, SET_UP, TAKE, Position, owner
from .rules import FIRST_NEST, action_counts, before_landing, points_in_nests

CHANCE_NAMES = [f"roll {low} {high}" for low, high in ROLLS] + [
    f"nest {letter}" for letter in COLOUR_LETTERS
]
ROWS = SQUARES // 2
_VERBS = {COLLECT: "collect", ROB: "rob", TAKE: "take", BUILD: "start", PAY: "pay"}
_AT_CORNERS = {
    OG: "stops on OG",
    LIAJ: "stops on LIAJ, and must miss a turn",
    EERFGNIKRAP: "stops on EERFGNIKRAP, and gets the centre's {}",
    OG_OT_LIAJ: "is sent to LIAJ for two turns",
}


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


# The position as text.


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


def _square(s: Position, square: int) -> str:
    seats = [seat for seat in range(s.num_players) if is_in(s, seat) and s.square[seat] == square]
    beside = CORNER_NAMES.get(square) or _lot(s, int(LOT_BESIDE[square]))
    return f"{square:>2} {' '.join(map(holder_name, seats)):<11} {beside}"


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
    return f"{COLOUR_LETTERS[colour]} {holder_name(owner(s, colour))}"


def _task(s: Position) -> list[str]:
    tasks = {
        COLLECT: f"Allowance left to collect from the nests: {s.amount}",
        ROB: f"Allowance to take from an opponent: {s.amount}",
        TAKE: f"Allowance left to take from {holder_name(s.partner)}: {s.amount}",
        BUILD: f"To build on lot {LOT_BESIDE[s.square[s.turn]]}",
        PAY: f"Rent left to pay to {holder_name(s.partner)}: {s.amount}",
    }
    return [tasks[s.phase]] if s.phase in tasks else []


# Moves as a person makes them, and as they are told.


def holder_name(holder: int) -> str:
    return "the centre" if holder == CENTRE else f"p{holder}"


def held_name(holder: int, piece: int) -> str:
    return f"{holder_name(holder)}'s {_piece(piece)}"


def hand_name(seat: int) -> str:
    return f"p{seat}'s hand"


def lot_name(lot: int) -> str:
    return f"lot {lot}"


def choice(s: Position, action: int) -> Choice:
    what, spots = _decision(s, action)
    return Choice(f"{_VERBS[s.phase].capitalize()} {what}", spots)


def narrate(move: Move[Position], after: Position) -> str:
    s, square = move.before, int(move.before.square[move.seat])
    if s.phase == SET_UP:
        return f"The nest on {lot_name(s.laid)} is {_colour(move.number - FIRST_NEST)}."
    nests = s.nest.copy()  # as they are when the token lands
    if move.by_chance:
        low, high = ROLLS[move.number]
        laps, square = divmod(square + low + high, SQUARES)
        deeds = [f"rolls {low} and {high}"]
        if laps:
            deeds.append(f"reaches OG, {_allowance(s, after, low + high)}")
            nests[:] = 0  # or there is a choice to make, and it does not land yet
    else:
        deeds = [_deed(move, after)]
        if s.phase == COLLECT:
            nests[_chosen(s, move.number)] -= 1
    if s.phase not in (BUILD, PAY) and not before_landing(after):
        lot = LOT_BESIDE[square]
        if lot == NONE:
            deeds.append(_AT_CORNERS[square].format(_points(s.wealth[CENTRE])))
        else:
            deeds.append(_visit(move, after, lot, nests[lot]))
    return f"p{move.seat} {', then '.join(deeds)}."


def _allowance(s: Position, after: Position, amount: int) -> str:
    if not before_landing(after):
        return f"and takes the last {_points(points_in_nests(s))} from the nests"
    return f"and may {_VERBS[after.phase]} up to {_points(amount)}"


def _deed(move: Move[Position], after: Position) -> str:
    s = move.before
    deed = f"{_VERBS[s.phase]}s {_decision(s, move.number)[0]}"
    if s.phase == ROB:
        wealth = s.wealth[seat_after(s, s.turn, _chosen(s, move.number) + 1)]
        if wealth <= s.amount:
            return f"{deed} of everything, {_points(wealth)}"
        return f"{deed} of up to {_points(s.amount)}"
    if s.phase == PAY and after.phase == PAY:
        return f"{deed}, and still owes {after.amount}"
    return deed


def _points(count: int) -> str:
    return f"{count} point{'' if count == 1 else 's'}"


def _colour(colour: int) -> str:
    return COLOUR_NAMES[COLOUR_LETTERS[colour]]


def _piece(piece: int) -> str:
    return f"{_colour(colour_of(piece))} {points_of(piece)}"


def _chosen(s: Position, action: int) -> int:
    """A lot, an opponent, a piece or a colour."""
    return action - int(s.first_action[s.phase])


def _decision(s: Position, action: int) -> tuple[str, tuple[str, ...]]:
    """The words that follow its verb, and its spots."""
    chosen = _chosen(s, action)
    if s.phase == COLLECT:
        top = _piece(piece_of(s.colour[chosen], s.nest[chosen]))
        return f"the {top} from {lot_name(chosen)}", (lot_name(chosen),)
    if s.phase == ROB:
        victim = seat_after(s, s.turn, chosen + 1)
        return f"p{victim}", (hand_name(victim),)
    if s.phase == TAKE:
        return held_name(s.partner, chosen), (held_name(s.partner, chosen),)
    if s.phase == PAY:
        return f"the {_piece(chosen)} to {holder_name(s.partner)}", (held_name(s.turn, chosen),)
    lot, trunk = lot_name(LOT_BESIDE[s.square[s.turn]]), piece_of(chosen, 3)
    return f"a tree on {lot} with the {_piece(trunk)}", (held_name(s.turn, trunk), lot)


def _visit(move: Move[Position], after: Position, lot: int, nest: int) -> str:
    """What came of stopping by a lot, whose nest was then that high."""
    s, where = move.before, lot_name(lot)
    colour, tree = s.colour[lot], s.tree[lot]
    if nest:
        return f"takes the {_piece(piece_of(colour, nest))} from the nest on {where}"
    if after.phase == BUILD:
        return f"must build on {where}"
    if not tree:
        return f"stops by {where}, which is empty"
    if after.tree[lot] > tree:
        return f"adds the {_piece(piece_of(colour, 3 - tree))} to the tree on {where}"
    if after.phase != PAY and after.wealth[move.seat]:
        return f"stops by {where}, and owns its tree"
    payee = CENTRE if after.wealth[CENTRE] > s.wealth[CENTRE] else owner(after, colour)
    debt = f"owes {holder_name(payee)} a rent of {RENT[tree]} for {where}"
    return debt if after.phase == PAY else f"{debt}, and gives up everything"
