"""What a value network is told about each seat of Snowman: its own road, and who is in its way."""

from pyramid_envs.kit import Array, is_in, rule, steps_to
from pyramid_envs.kit.inputs import Blocks, Inputs, tick, weigh
from pyramid_envs.kit.sets import only

from .heuristic import standing, turns_left_now
from .rules import BELLY, BOTTOM, FACES, HEAD, PARTS, Position, finish, has_opponent, has_sun

ROAD = 69  # the longest, with both its ends
SIGHT = 6  # squares ahead in which opponents are told apart

BLOCKS = Blocks()
TURN = BLOCKS(4, FACES + 1)  # seats before mine, the roll to be played
TURNS_LEFT = BLOCKS(2)  # and its root
PLACE = BLOCKS(PARTS, ROAD)  # the distance from the finish
HOME = BLOCKS(9, 9, 9)  # those distances together, near the finish
GAPS = BLOCKS(8, 8, FACES + 1)  # of the belly and the head from the part ahead; my roll
CLOSING = BLOCKS(2, 8, 32)  # which gap; its width; the distance of the part behind it
NEAR = BLOCKS(2, PARTS, 16, 8)  # my turn; a part; suns on its square and 3 ahead; opponents 3 ahead
OPPONENT = BLOCKS(2, PARTS, SIGHT, FACES + 1)  # my turn; a part; squares ahead; the roll


@rule
def describe_part(s: Position, x: Inputs, seat: int, part: int) -> None:
    progress, suns, opponents = s.progress[seat, part], 0, 0
    tick(x, PLACE, (part, finish(s) - progress))
    if progress > s.circuit_length or (part != BOTTOM and progress == s.progress[seat, part - 1]):
        return
    for ahead in range(FACES + 1):
        suns |= has_sun(s, seat, progress + ahead) << ahead
    for ahead in range(SIGHT):
        if has_opponent(s, seat, progress + ahead + 1):
            opponents |= only(ahead)
            tick(x, OPPONENT, (seat == s.turn, part, ahead, s.roll))
    tick(x, NEAR, (seat == s.turn, part, suns, opponents % 8))


@rule
def encode(s: Position, inputs: Array) -> None:
    for seat in range(s.num_players):
        if is_in(s, seat):
            x, road, turns = inputs[seat], s.progress[seat], turns_left_now(s, seat)
            x.standing = standing(s, seat)
            tick(x, TURN, (steps_to(s, s.turn, seat), s.roll))
            weigh(x, TURNS_LEFT, (0,), turns / 10)
            weigh(x, TURNS_LEFT, (1,), turns**0.5 / 2)
            left = finish(s) - road[BOTTOM], finish(s) - road[BELLY], finish(s) - road[HEAD]
            gaps = left[BELLY] - left[BOTTOM], left[HEAD] - left[BELLY]
            tick(x, HOME, left)
            tick(x, GAPS, (*gaps, s.roll * (seat == s.turn)))
            for gap in range(2):
                tick(x, CLOSING, (gap, gaps[gap], left[gap + 1]))
            for part in range(PARTS):
                describe_part(s, x, seat, part)
