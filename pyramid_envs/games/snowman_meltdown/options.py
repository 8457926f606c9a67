"""Snowman Meltdown's own options."""

from pyramid_envs.kit import Option, Options, one_of, short_repr

from .board import SUITS


def resolve_suits(value: object, earlier: Options) -> list[str]:
    n = earlier["num_players"]
    if value is None:
        return list(SUITS[:n])
    if not isinstance(value, list | tuple) or len(value) != n:
        raise ValueError(f"suits must be a list of {n} suits, one a seat, not {short_repr(value)}")
    suits = [one_of("entry in suits", suit, SUITS) for suit in value]
    for suit in suits:
        if suits.count(suit) > 1:
            raise ValueError(f"suits must all be different, but {suit!r} is repeated")
    return suits


OPTIONS = (
    Option(
        "suits",
        f"A different suit for each seat, from {', '.join(SUITS)}; by default in that order.",
        resolve_suits,
    ),
)
