"""The compiled loops behind actor_critic.py. Each goes over only the legal actions of each row."""

import math
from typing import Any, NamedTuple

import numpy as np

from pyramid_envs.jit.decorators import entry, rule
from pyramid_envs.kit.position import Array

FACT = np.dtype([("kind", np.uint32), ("entry", np.uint32), ("scale", np.float32)])
# A fact that is not 0: a logit gains the output that is its weight, times its value.
TERM = np.dtype([("logit", np.int64), ("weight", np.int64), ("value", np.float32)], align=True)
_single: Any = np.float32


class Facts(NamedTuple):
    kinds: int
    starts: Array  # of each action's records
    known: Array  # FACT records


class Choices(NamedTuple):
    """A row's outputs are its legal actions', and then its weights for the facts that apply."""

    starts: Array  # [row]
    counts: Array  # [row]: of legal actions
    entropies: Array  # [row]
    outputs: Array  # [place]: their numbers
    log_probs: Array  # [place]
    probs: Array  # [place]


@rule
def places_of(choices: Choices, row: int) -> range:
    """Of its legal actions."""
    return range(choices.starts[row], choices.starts[row] + choices.counts[row])


@rule
def list_terms(facts: Facts, seen: Array, action: int, place: int, terms: Array, count: int) -> int:
    """Add the action's facts that are not 0. For now, each has its record in place of a weight."""
    for record in range(facts.starts[action], facts.starts[action + 1]):
        applies = seen[facts.known[record].entry] != 0
        terms[count].logit, terms[count].weight = place, record
        count += applies
    return count


@entry
def list_outputs(
    masks: Array, observations: Array, facts: Facts, choices: Choices, terms: Array, places: Array
) -> int:
    """Gives the number of terms. `places` comes in with -1 for each kind of fact.

    An item is stored before it is known to be wanted, since a branch there would be guessed wrong.
    """
    end = count = choices.starts[0] = 0
    for row in range(len(masks)):
        first, seen, first_term = end, observations[row], count
        for action in range(masks.shape[1]):
            choices.outputs[end] = action
            end += masks[row, action] != 0
        choices.counts[row] = end - first
        for place in range(first, end):
            count = list_terms(facts, seen, choices.outputs[place], place, terms, count)
        for term in terms[first_term:count]:
            fact = facts.known[term.weight]
            is_new, choices.outputs[end] = places[fact.kind] < first, masks.shape[1] + fact.kind
            term.weight = places[fact.kind] = end if is_new else places[fact.kind]
            term.value = fact.scale * _single(seen[fact.entry])
            end += is_new
        choices.starts[row + 1] = end
    return count


@entry
def log_softmax(outputs: Array, terms: Array, choices: Choices) -> None:
    """The actions' `outputs` become their logits."""
    log_probs, probs = choices.log_probs, choices.probs
    for term in terms:
        outputs[term.logit] += outputs[term.weight] * term.value
    for row in range(len(choices.counts)):
        highest, total, weighted = _single(-math.inf), _single(0), _single(0)
        for i in places_of(choices, row):
            highest = max(highest, outputs[i])
        for i in places_of(choices, row):
            log_probs[i] = outputs[i] - highest
            probs[i] = math.exp(log_probs[i])
            total += probs[i]
            weighted += probs[i] * log_probs[i]
        log_total = math.log(total)
        for i in places_of(choices, row):
            log_probs[i] -= log_total
            probs[i] /= total
        choices.entropies[row] = log_total - weighted / total


@entry
def gradient(
    choices: Choices,
    terms: Array,
    chosen: Array,
    of_chosen: Array,
    of_entropies: Array,
    of_outputs: Array,
) -> None:
    """From those of each row's log-probability at its `chosen` place, and of its entropy."""
    for row in range(len(chosen)):
        for i in places_of(choices, row):
            surprise = choices.log_probs[i] + choices.entropies[row]
            slope = of_chosen[row] + of_entropies[row] * surprise
            of_outputs[i] = of_chosen[row] * _single(i == chosen[row]) - choices.probs[i] * slope
    for term in terms:
        of_outputs[term.weight] += of_outputs[term.logit] * term.value


@entry
def draw(choices: Choices, uniforms: Array, places: Array) -> None:
    """If rounding leaves some of a draw over, the last legal action takes it."""
    for row in range(len(uniforms)):
        left = uniforms[row]
        for i in places_of(choices, row):
            places[row] = i
            left -= choices.probs[i]
            if left < 0:
                break


@entry
def find(choices: Choices, wanted: Array, places: Array) -> None:
    """Each row's place in the list of its `wanted` action, or -1 if that is illegal."""
    for row in range(len(wanted)):
        places[row] = -1
        for i in places_of(choices, row):
            if choices.outputs[i] == wanted[row]:
                places[row] = i
