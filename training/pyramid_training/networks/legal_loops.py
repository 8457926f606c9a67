"""The compiled loops behind legal.py. Each goes over only the legal actions of each row."""

import math
from typing import Any

import numpy as np

from pyramid_envs.kit.position import Array
from pyramid_envs.support.compiling import entry, rule, vector_rule

Listed = tuple[Array, Array]  # row i of a matrix has the items[starts[i] : starts[i + 1]]
Facts = tuple[Listed, Array]  # each action's FACT records, and the observations
Inputs = tuple[Array, ...]  # hidden units, weights, bias, and each row's weights for the facts

FACT = np.dtype([("fact", np.uint32), ("entry", np.uint32), ("scale", np.float32)])
_single: Any = np.float32


@vector_rule
def _add_multiple(total: Array, factor: float, vector: Array) -> None:
    for i in range(len(total)):
        total[i] += factor * vector[i]


@vector_rule
def _dot(total: float, first: Array, second: Array) -> float:
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@rule
def _weighed(known: Array, first: int, end: int, weights: Array, seen: Array) -> float:
    total = _single(0)
    for i in range(first, end):
        total += weights[known[i].fact] * known[i].scale * seen[known[i].entry]
    return total


@entry
def list_legal(masks: Array, starts: Array, actions: Array) -> None:
    count = 0
    for row in range(len(masks)):
        for action in range(masks.shape[1]):
            actions[count] = action  # always stored: a branch here would mispredict
            count += masks[row, action] != 0
        starts[row + 1] = count


@entry
def log_softmax(
    legal: Listed, facts: Facts, inputs: Inputs, log_probs: Array, probs: Array, entropies: Array
) -> None:
    """`log_probs` and `probs` have an entry for each listed action."""
    (starts, actions), ((firsts, known), seen) = legal, facts
    hidden, weights, bias, fact_weights = inputs
    for row in range(len(hidden)):
        places = range(starts[row], starts[row + 1])
        highest, total, weighted = _single(-math.inf), _single(0), _single(0)
        for i in places:
            action = actions[i]
            logit = _dot(bias[action], weights[action], hidden[row])
            logit += _weighed(
                known, firsts[action], firsts[action + 1], fact_weights[row], seen[row]
            )
            log_probs[i], highest = logit, max(highest, logit)
        for i in places:
            log_probs[i] -= highest
            probs[i] = math.exp(log_probs[i])
            total += probs[i]
            weighted += probs[i] * log_probs[i]
        log_total = math.log(total)
        for i in places:
            log_probs[i] -= log_total
            probs[i] /= total
        entropies[row] = log_total - weighted / total


@entry
def gradient(
    legal: Listed,
    facts: Facts,
    inputs: Inputs,
    outputs: tuple[Array, ...],
    of_outputs: tuple[Array, ...],
    of_inputs: Inputs,
) -> None:
    """From those of each row's entropy, and of the log-probability at its `chosen` place."""
    (starts, actions), ((firsts, known), seen) = legal, facts
    (hidden, weights, _, _), (log_probs, probs, entropies, chosen) = inputs, outputs
    of_chosen, of_entropies = of_outputs
    of_hidden, of_weights, of_bias, of_fact_weights = of_inputs
    for row in range(len(hidden)):
        for i in range(starts[row], starts[row + 1]):
            action = actions[i]
            slope = of_chosen[row] + of_entropies[row] * (log_probs[i] + entropies[row])
            of_logit = of_chosen[row] * _single(i == chosen[row]) - probs[i] * slope
            _add_multiple(of_hidden[row], of_logit, weights[action])
            _add_multiple(of_weights[action], of_logit, hidden[row])
            of_bias[action] += of_logit
            for j in range(firsts[action], firsts[action + 1]):
                each = known[j]
                of_fact_weights[row, each.fact] += of_logit * each.scale * seen[row, each.entry]


@entry
def draw(starts: Array, probs: Array, lots: Array, places: Array) -> None:
    """If rounding leaves some of a lot over, the last legal action takes it."""
    for row in range(len(lots)):
        left = lots[row]
        for i in range(starts[row], starts[row + 1]):
            places[row] = i
            left -= probs[i]
            if left < 0:
                break


@entry
def find(legal: Listed, wanted: Array, places: Array) -> None:
    """Each row's place in the list of its `wanted` action, or -1 if that is illegal."""
    starts, actions = legal
    for row in range(len(wanted)):
        places[row] = -1
        for i in range(starts[row], starts[row + 1]):
            if actions[i] == wanted[row]:
                places[row] = i
