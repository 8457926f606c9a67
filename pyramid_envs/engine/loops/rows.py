"""The loops of `Positions`: the same thing done to every row."""

import numpy as np

from pyramid_envs.engine.loops.calls import (
    Concealer,
    Observer,
    Rules,
    at,
    conceal,
    copied,
    legal_actions,
    observe,
)
from pyramid_envs.engine.loops.play import (
    decide,
    distinct_moves,
    draw,
    fill_mask,
    is_legal,
    list_moves,
    make_move,
)
from pyramid_envs.engine.streams import mixed
from pyramid_envs.jit.decorators import entry
from pyramid_envs.kit.definition import MAX_MOVES
from pyramid_envs.kit.machine import AHEAD, count_at, prefetch, scratch
from pyramid_envs.kit.position import CHANCE, Array


@entry
def observations(observer: Observer, positions: Array, seats: Array, seen: Array) -> None:
    """With no `seats`, as the mover sees each row, or else seat 0."""
    for row in range(len(positions)):
        prefetch(positions, row + AHEAD, 1)
        prefetch(seen, row + AHEAD, 1)
        s = at(positions, row)
        observe(observer, s, seats[row] if len(seats) else max(s.player, 0), seen[row])


@entry
def conceal_rows(concealer: Concealer, positions: Array, seats: Array) -> None:
    for row in range(len(positions)):
        conceal(concealer, at(positions, row), seats[row])


@entry
def action_masks(rules: Rules, positions: Array, masks: Array) -> None:
    legal = scratch(np.int16, MAX_MOVES)
    for row in range(len(positions)):
        s = at(positions, row)
        fill_mask(masks[row], legal, legal_actions(rules, s, legal) if s.player >= 0 else 0)


@entry
def check(rules: Rules, positions: Array, actions: Array, legal: Array) -> None:
    for row in range(len(positions)):
        legal[row] = is_legal(rules, at(positions, row), actions[row])


@entry
def apply(rules: Rules, positions: Array, actions: Array) -> None:
    for row in range(len(positions)):
        decide(rules, at(positions, row), actions[row])


@entry
def sample_chance(rules: Rules, positions: Array, dice: Array) -> None:
    for row in range(len(positions)):
        s = at(positions, row)
        while s.player == CHANCE:
            draw(rules, s, dice[row])


@entry
def hashes(words: Array, hashed_bits: Array, digests: Array) -> None:
    for row in range(len(words)):
        digest = np.uint64(1)
        for i in range(len(hashed_bits)):
            digest = mixed(digest ^ (words[row, i] & hashed_bits[i]))
        digests[row] = digest


@entry
def children(
    rules: Rules, positions: Array, made: Array, parents: Array, moves: Array, chances: Array
) -> int:
    """Give the number of children, and make them unless `made` is empty."""
    listed, shares, total = scratch(np.int16, MAX_MOVES), scratch(np.float64, MAX_MOVES), 0
    for row in range(len(positions)):
        prefetch(positions, row + AHEAD, 1)
        s = at(positions, row)
        if not len(made):
            total += (
                distinct_moves(rules, s, listed, shares)
                if s.player == CHANCE
                else list_moves(rules, s, listed)
            )
            continue
        for i in range(distinct_moves(rules, s, listed, shares)):
            prefetch(made, total + AHEAD, 1)
            make_move(rules, copied(rules, s, made[total]), listed[i])
            count_at(rules.meter, int(s.player == CHANCE))  # a decision has counted itself
            parents[total], moves[total] = row, listed[i]
            chances[total] = shares[i] if s.player == CHANCE else 1.0
            total += 1
    return total
