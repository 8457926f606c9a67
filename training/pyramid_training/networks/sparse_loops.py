"""The compiled loops behind sparse.py. Each goes over only the listed columns of each row."""

import math

import numpy as np

from pyramid_envs.kit.position import Array
from pyramid_envs.support.compiling import entry, vector_rule


@vector_rule
def _add_multiple(total: Array, factor: float, vector: Array) -> None:
    for i in range(len(total)):
        total[i] += factor * vector[i]


@vector_rule
def _dot(total: float, first: Array, second: Array) -> float:
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@entry
def list_nonzero(matrix: Array, starts: Array, columns: Array) -> None:
    count = 0
    for row in range(len(matrix)):
        for column in range(matrix.shape[1]):
            columns[np.uint64(count)] = column  # always stored: a branch here would mispredict
            count += matrix[row, column] != 0
        starts[row + 1] = count


@entry
def scaled_entries(
    matrix: Array, scale: Array, starts: Array, columns: Array, entries: Array
) -> None:
    for row in range(len(matrix)):
        for i in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            column = np.uint64(columns[i])
            entries[i] = matrix[row, column] * scale[column]


@entry
def transpose(
    starts: Array, columns: Array, entries: Array, free: Array, rows: Array, moved: Array
) -> None:
    """`free` comes in as the start of each column's list."""
    for row in range(len(starts) - 1):
        for i in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            column = np.uint64(columns[i])
            place = np.uint64(free[column])
            rows[place], moved[place] = row, entries[i]
            free[column] += 1


@entry
def legal_log_softmax(
    starts: Array,
    legal: Array,
    hidden: Array,
    weights: Array,
    bias: Array,
    scores: Array,
    log_probs: Array,
    entropies: Array,
) -> None:
    for row in range(len(hidden)):
        actions, logits = legal[starts[row] : starts[row + 1]], log_probs[row]
        highest, total, weighted = -math.inf, 0.0, 0.0
        for action in actions:
            logits[action] = _dot(bias[action], hidden[row], weights[action])
            if len(scores):
                logits[action] += scores[row, action]
            highest = max(highest, logits[action])
        for action in actions:
            logits[action] -= highest
            odds = math.exp(logits[action])
            total += odds
            weighted += odds * logits[action]
        log_total = math.log(total)
        for action in actions:
            logits[action] -= log_total
        entropies[row] = log_total - weighted / total


@entry
def logit_gradient(
    starts: Array,
    legal: Array,
    log_probs: Array,
    entropies: Array,
    chosen: Array,
    of_chosen: Array,
    of_entropies: Array,
    of_logits: Array,
) -> None:
    for row in range(len(starts) - 1):
        for action in legal[starts[row] : starts[row + 1]]:
            log_prob = log_probs[row, action]
            slope = of_chosen[row] + of_entropies[row] * (log_prob + entropies[row])
            of_logits[row, action] = -math.exp(log_prob) * slope
        of_logits[row, chosen[row]] += of_chosen[row]


@entry
def last_layer_gradient(
    starts: Array,
    legal: Array,
    hidden: Array,
    weights: Array,
    of_logits: Array,
    of_hidden: Array,
    of_weights: Array,
    of_bias: Array,
) -> None:
    for row in range(len(starts) - 1):
        for action in legal[starts[row] : starts[row + 1]]:
            _add_multiple(of_hidden[row], of_logits[row, action], weights[action])
            _add_multiple(of_weights[action], of_logits[row, action], hidden[row])
            of_bias[action] += of_logits[row, action]


@entry
def draw(masks: Array, log_probs: Array, lots: Array, actions: Array) -> None:
    """If rounding leaves some of a lot over, the last legal action takes it."""
    for row in range(len(masks)):
        left = lots[row]
        for action in range(masks.shape[1]):
            if masks[row, action]:
                actions[row] = action
                left -= math.exp(log_probs[row, action])
                if left < 0:
                    break


@entry
def fact_scores(
    starts: Array,
    legal: Array,
    facts: Array,
    entries: Array,
    scale: Array,
    weights: Array,
    scores: Array,
) -> None:
    for row in range(len(entries)):
        for action in legal[starts[row] : starts[row + 1]]:
            score = np.float32(0)
            for fact, source in enumerate(facts[action]):
                if source >= 0:
                    score += weights[row, fact] * entries[row, source] * scale[source]
            scores[row, action] = score


@entry
def fact_gradient(
    starts: Array,
    legal: Array,
    facts: Array,
    entries: Array,
    scale: Array,
    of_scores: Array,
    of_weights: Array,
) -> None:
    for row in range(len(entries)):
        for action in legal[starts[row] : starts[row + 1]]:
            for fact, source in enumerate(facts[action]):
                if source >= 0:
                    of_weights[row, fact] += (
                        of_scores[row, action] * entries[row, source] * scale[source]
                    )
