"""What a game is written with. Its picture is made with `kit.drawing`."""

from pyramid_envs.io.checks import as_integer, flag, one_of, short_repr, whole_number
from pyramid_envs.jit.decorators import entry, large_rule, rule
from pyramid_envs.kit.definition import (
    ActionGroup,
    Feature,
    GameDefinition,
    MctsSettings,
    Option,
    Options,
    SearchSettings,
    switch,
)
from pyramid_envs.kit.drawing.boards import Board
from pyramid_envs.kit.inputs import Blocks, Inputs, tick, weigh
from pyramid_envs.kit.machine import copy_of, count_of, lowest, scratch
from pyramid_envs.kit.position import CHANCE, MAX_SEATS, NOBODY, OVER, Array, Header, stored
from pyramid_envs.kit.seats import (
    divide,
    eliminate,
    finish,
    is_in,
    next_seat_in,
    seat_after,
    steps_to,
    tie,
    win,
)
from pyramid_envs.kit.sets import has, only, pop, set_of, when, wide
