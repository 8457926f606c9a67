"""The compiled loops behind sparse.py. Each goes over only the listed columns of each row."""

import math

import numpy as np

from pyramid_envs.kit.position import Array
from pyramid_envs.support.compiling import entry, vector_rule

Listed = tuple[Array, Array]  # row i of a matrix is not 0 in columns[starts[i] : starts[i + 1]]
Facts = tuple[Array, Array, Array]  # the table of `action_facts`, observations, and their scale
LastInputs = tuple[Array, ...]  # hidden units, weights, bias, and each row's weights for the facts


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
    legal: Listed, facts: Facts, inputs: LastInputs, log_probs: Array, entropies: Array
) -> None:
    starts, columns = legal
    sources, entries, scale = facts
    hidden, weights, bias, fact_weights = inputs
    for row in range(len(hidden)):
        actions, logits = columns[starts[row] : starts[row + 1]], log_probs[row]
        highest, total, weighted = -math.inf, 0.0, 0.0
        for action in actions:
            score = np.float32(0)
            for fact in range(sources.shape[1]):
                source = sources[action, fact]
                if source >= 0:
                    score += fact_weights[row, fact] * entries[row, source] * scale[source]
            logits[action] = _dot(bias[action], hidden[row], weights[action])
            logits[action] += score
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
def last_layer_gradient(
    legal: Listed,
    facts: Facts,
    inputs: LastInputs,
    outputs: tuple[Array, ...],
    of_inputs: LastInputs,
) -> None:
    starts, columns = legal
    sources, entries, scale = facts
    hidden, weights, _, _ = inputs
    log_probs, entropies, of_log_probs, of_entropies = outputs
    of_hidden, of_weights, of_bias, of_fact_weights = of_inputs
    for row in range(len(hidden)):
        actions, of_all = columns[starts[row] : starts[row + 1]], np.float32(0)
        for action in actions:
            of_all += of_log_probs[row, action]
        for action in actions:
            log_prob = log_probs[row, action]
            slope = of_all + of_entropies[row] * (log_prob + entropies[row])
            of_logit = of_log_probs[row, action] - math.exp(log_prob) * slope
            _add_multiple(of_hidden[row], of_logit, weights[action])
            _add_multiple(of_weights[action], of_logit, hidden[row])
            of_bias[action] += of_logit
            for fact in range(sources.shape[1]):
                source = sources[action, fact]
                if source >= 0:
                    of_fact_weights[row, fact] += of_logit * entries[row, source] * scale[source]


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
