"""Monte Carlo tree search, as the `mcts` bot does it.

The root halves its candidates round by round, and the k-th simulation of every candidate meets
the same dice, so that luck cancels in the comparison. Below the root, each seat picks by PUCT for
its own return, with the heuristic's ratings as priors, and chance is sampled. A leaf is worth the
game's standing after a short rollout of heuristic play. All dice are the search's own.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from pyramid_envs.engine.loops.calls import (
    Heuristic,
    Rules,
    at,
    copied,
    legal_actions,
    rate_actions,
)
from pyramid_envs.engine.loops.play import decide, draw
from pyramid_envs.engine.loops.scripted import HEURISTIC, estimate_returns, scripted_action
from pyramid_envs.engine.streams import Stream, below
from pyramid_envs.jit.decorators import entry, large_rule, rule
from pyramid_envs.kit.definition import MAX_MOVES, MAX_POSITION_BYTES, MctsSettings
from pyramid_envs.kit.machine import copy_of, scratch
from pyramid_envs.kit.position import CHANCE, MAX_SEATS, OVER, Array, Header

MAX_DEPTH = 128
UNIFORM_SHARE = 0.1  # of the prior, so that no move is out of reach
ROOT = 0

NODE = np.dtype(
    [
        ("total", np.float64),  # the returns, summed, of the seat that made `move`
        ("prior", np.float32),
        ("visits", np.int32),
        ("first_child", np.int32),
        ("children", np.int16),  # 0 until expanded
        ("move", np.int16),
    ],
    align=True,
)


class Mcts(NamedTuple):
    rules: Rules
    heuristic: Heuristic
    settings: MctsSettings
    outcomes: int  # the children of a chance node
    widest: int  # the most children of any node


@rule
def add_children(tree: Array, used: int, parent: Any, count: int) -> int:
    parent.first_child, parent.children = used, count
    for child in tree[used : used + count]:
        child.total, child.visits, child.children = 0.0, 0, 0
    return used + count


@large_rule
def expand(
    heuristic: Heuristic, tree: Array, used: int, parent: Any, s: Header, legal: Array, count: int
) -> int:
    """Give a decision its children, with the softmax of the heuristic's ratings as priors."""
    ratings = scratch(np.float64, MAX_MOVES)
    rate_actions(heuristic, s, legal, count, ratings)
    best, total = -math.inf, 0.0
    for i in range(count):
        best = max(best, ratings[i])
    for i in range(count):
        ratings[i] = math.exp(ratings[i] - best)
        total += ratings[i]
    for i in range(count):
        tree[used + i].move = legal[i]
        tree[used + i].prior = (1 - UNIFORM_SHARE) * ratings[i] / total + UNIFORM_SHARE / count
    return add_children(tree, used, parent, count)


@rule
def select(tree: Array, parent: Any, exploration: float) -> int:
    """PUCT. An untried move is taken to be as good as the average of those tried."""
    first, last = np.int64(parent.first_child), parent.first_child + parent.children
    total, visits = 0.0, 0
    for child in tree[first:last]:
        total += child.total
        visits += child.visits
    average, bonus = total / max(visits, 1), exploration * math.sqrt(visits + 1)
    best, best_score = 0, -math.inf
    for i, child in enumerate(tree[first:last]):
        mean = child.total / child.visits if child.visits else average
        score = mean + bonus * child.prior / (1 + child.visits)
        if score > best_score:
            best, best_score = i, score
    return parent.first_child + best


@rule
def roll_out(search: Mcts, s: Header, dice: Stream, stream: Stream) -> None:
    legal = scratch(np.int16, MAX_MOVES)
    for _ in range(search.settings.rollout):
        if s.player == OVER:
            break
        if s.player == CHANCE:
            draw(search.rules, s, dice)
        else:
            count = legal_actions(search.rules, s, legal)
            decide(
                search.rules,
                s,
                scripted_action(HEURISTIC, search.heuristic, s, legal, count, stream),
            )


@large_rule
def simulate(
    search: Mcts, tree: Array, used: int, root: Header, node: int, dice: Stream, stream: Stream
) -> int:
    """One descent through the root's child `node`. Gives the number of nodes then in use."""
    legal = scratch(np.int16, MAX_MOVES)
    path, movers = scratch(np.int64, MAX_DEPTH), scratch(np.int64, MAX_DEPTH)
    s = copied(search.rules, root, scratch(np.uint8, MAX_POSITION_BYTES))
    path[0], movers[0], depth = node, s.player, 1
    decide(search.rules, s, tree[node].move)
    while s.player != OVER and tree[node].visits and depth < MAX_DEPTH:
        here, mover = tree[node], s.player
        if not here.children and used + search.widest > len(tree):
            break
        if mover == CHANCE:
            if not here.children:
                used = add_children(tree, used, here, search.outcomes)
            node = here.first_child + draw(search.rules, s, dice)
        else:
            count = legal_actions(search.rules, s, legal)
            if count == 1:  # a forced move needs no node
                decide(search.rules, s, legal[0])
                continue
            if not here.children:
                used = expand(search.heuristic, tree, used, here, s, legal, count)
            node = select(tree, here, search.settings.exploration)
            decide(search.rules, s, tree[node].move)
        path[depth], movers[depth] = node, mover
        depth += 1

    roll_out(search, s, dice, stream)
    returns = scratch(np.float64, MAX_SEATS)
    estimate_returns(search.heuristic, s, returns)
    for i in range(depth):
        tree[path[i]].visits += 1
        if movers[i] != CHANCE:
            tree[path[i]].total += returns[movers[i]]
    return used


@rule
def merit(node: Any, trust: float) -> float:
    """A root move's mean return, and a word from the heuristic that fades with the evidence."""
    if not node.visits:
        return math.log(node.prior) - 100.0
    return node.total / node.visits + trust * math.log(node.prior) / math.sqrt(node.visits)


@large_rule
def sort_by_merit(tree: Array, candidates: Array, trust: float) -> None:
    """Best first. An insertion sort, since Numba's own sorts allocate."""
    for i in range(1, len(candidates)):
        while i and merit(tree[candidates[i]], trust) > merit(tree[candidates[i - 1]], trust):
            candidates[i - 1], candidates[i] = candidates[i], candidates[i - 1]
            i -= 1


@rule
def best_action(search: Mcts, tree: Array, s: Header, stream: Stream) -> int:
    settings = search.settings
    legal, candidates = scratch(np.int16, MAX_MOVES), scratch(np.int64, MAX_MOVES)
    count = legal_actions(search.rules, s, legal)
    if count == 1:
        return legal[0]
    used = expand(search.heuristic, tree, ROOT + 1, tree[ROOT], s, legal, count)
    for i in range(count):  # shuffled, so that ties fall by drawn
        j = below(stream, i + 1)
        candidates[i] = candidates[j]
        candidates[j] = ROOT + 1 + i
    sort_by_merit(tree, candidates[:count], settings.trust)

    budget = settings.simulations
    count = min(count, max(2, int(math.sqrt(budget))))
    while count > 1:
        rounds_left = math.ceil(math.log2(count))
        for _ in range(budget // (rounds_left * count)):
            shared_dice = (below(stream, 2**30) << 30) + below(stream, 2**30)
            for node in candidates[:count]:
                dice = copy_of(stream)
                dice.state = shared_dice
                used = simulate(search, tree, used, s, node, dice, stream)
            budget -= count
        sort_by_merit(tree, candidates[:count], settings.trust)
        count = (count + 1) // 2
    return tree[candidates[0]].move


@entry
def choose(search: Mcts, tree: Array, positions: Array, streams: Array, actions: Array) -> None:
    for row in range(len(positions)):
        actions[row] = best_action(search, tree, at(positions, row), streams[row])
