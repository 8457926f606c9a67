"""Snowman's own options: the variant, the board, and how the game ends."""

import numpy as np

from pyramid_envs.kit import Option, Options, one_of, short_repr, switch, whole_number

VARIANTS = ("basic", "piggyback")
SHORTEST_CIRCUIT, DEFAULT_CIRCUIT, LONGEST_CIRCUIT = 8, 24, 64
DEFAULT_SUN = 3  # its place in each quarter of the circuit, from 0


def _variant(value: object, earlier: Options) -> str:
    return "basic" if value is None else one_of("variant", value, VARIANTS)


def _circuit_length(value: object, earlier: Options) -> int:
    if value is None:
        return DEFAULT_CIRCUIT
    length = whole_number("circuit_length", value, SHORTEST_CIRCUIT, LONGEST_CIRCUIT)
    if length % 4:
        raise ValueError(f"circuit_length must be a multiple of 4, not {length}")
    return length


def _suns(value: object, earlier: Options) -> list[int]:
    length = earlier["circuit_length"]
    if value is None:
        quarter = length // 4
        return list(range(DEFAULT_SUN, length, quarter)) if quarter > DEFAULT_SUN else []
    if isinstance(value, np.ndarray) and value.size <= length:
        value = value.tolist()
    if not isinstance(value, list | tuple | range) or value[length:]:
        raise ValueError(f"suns must be a list of squares of the circuit, not {short_repr(value)}")
    suns = sorted(whole_number("each square in suns", sun, 0, length - 1) for sun in value)
    for sun in suns:
        if suns.count(sun) > 1:
            raise ValueError(f"suns lists square {sun} more than once")
        if (following := (sun + 1) % length) in suns:
            raise ValueError(f"suns must not be adjacent, but {sun} and {following} are")
    return suns


_COMMON = (
    Option(
        "variant",
        "`basic` (one part on the circuit at a time) or `piggyback` (parts may travel stacked).",
        _variant,
        choices=VARIANTS,
    ),
    Option(
        "circuit_length",
        f"Squares in the circuit: a multiple of 4, from {SHORTEST_CIRCUIT} to {LONGEST_CIRCUIT}.",
        _circuit_length,
    ),
    Option(
        "suns",
        "The squares with a sun, no two adjacent. If not given, the fourth of each quarter.",
        _suns,
    ),
    switch("play_on", "Whether the others play on for places after a win."),
)
_ASSEMBLE_FIRST = (
    "assemble_first",
    "Whether only a whole snowman may move onto the finish. By default, only in `basic`.",
)
OPTIONS = (*_COMMON, switch(*_ASSEMBLE_FIRST, lambda earlier: earlier["variant"] == "basic"))
OPTIONS_OF_VERSION_0 = (*_COMMON, switch(*_ASSEMBLE_FIRST))
