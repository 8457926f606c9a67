"""The example Goofspiel, with each move's cards gathered in a list, a set or a new array."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

import pyramid_envs as pe
from pyramid_envs.engine.internals import definition_of
from pyramid_envs.kit import rule


@rule
def with_nothing(gone: Any, moves: Any) -> int:
    count = 0
    for card in range(len(gone)):
        if not gone[card]:
            moves[count] = card
            count += 1
    return count


@rule
def with_a_list(gone: Any, moves: Any) -> int:
    left = [card for card in range(len(gone)) if not gone[card]]
    for i, card in enumerate(left):
        moves[i] = card
    return len(left)


@rule
def with_a_set(gone: Any, moves: Any) -> int:
    seen, count = set(), 0
    for card in range(len(gone)):
        if gone[card]:
            seen.add(card)
    for card in range(len(gone)):
        if card not in seen:
            moves[count] = card
            count += 1
    return count


@rule
def with_an_array(gone: Any, moves: Any) -> int:
    left = np.flatnonzero(~gone)
    moves[: len(left)] = left
    return len(left)


def variant(goofspiel: pe.Game, listing: Callable[[Any, Any], int]) -> pe.Game:
    def chance_outcomes(s: Any, outcomes: Any) -> int:
        return listing(s.prizes_gone, outcomes)

    def legal_actions(s: Any, legal: Any) -> int:
        return listing(s.spent[s.player], legal)

    name = f"goofspiel_{listing.__name__}"
    parts: Any = {"chance_outcomes": chance_outcomes, "legal_actions": legal_actions}
    pe.register(name, dataclasses.replace(definition_of(goofspiel), **parts))
    return pe.load(name)
