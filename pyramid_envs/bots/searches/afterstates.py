"""Search with a compiled evaluator, which is cheap enough to value every move of a node at once.

A simulation walks down to a leaf, and values all its children. A chance node is then worth the
exact mean of its children, so no dice are rolled and none of their noise gets in. A decision is
worth a blend of its best child and of all of them by visits, since the best is partly just lucky
in the evaluator's errors.
"""

from typing import NamedTuple

import numpy as np

from pyramid_envs.bots.networks.evaluator import CompiledEvaluator, expected_returns
from pyramid_envs.bots.searches.tree import (
    NO_PARENT,
    ROOT,
    Node,
    Tree,
    children_of,
    expand,
    move_on,
    plant,
    promising_child,
    report,
)
from pyramid_envs.engine.loops.calls import Rules, at, copied
from pyramid_envs.engine.streams import Stream, below, uniform
from pyramid_envs.kit.definition import MAX_POSITION_BYTES, SearchSettings
from pyramid_envs.kit.machine import scratch
from pyramid_envs.kit.position import CHANCE, MAX_SEATS, OVER, Array, Header
from pyramid_envs.kit.seats import lowest_return
from pyramid_envs.support.compiling import entry, large_rule, rule

_HASTE = 1 - 1e-5  # a later result counts for a little less, so that a won game is finished
_PATIENCE = 200  # decisions for each seat, before a game counts as dragging on
_RESTLESS_ONE_IN = 8


class AfterstateSearch(NamedTuple):
    rules: Rules
    evaluator: CompiledEvaluator
    settings: SearchSettings


@large_rule
def value_children(
    rules: Rules, evaluator: CompiledEvaluator, tree: Tree, node: Node, s: Header
) -> None:
    room, returns = scratch(np.uint8, MAX_POSITION_BYTES), scratch(np.float64, MAX_SEATS)
    for child in children_of(node):
        after = copied(rules, s, room)
        move_on(rules, after, tree.nodes[child].move)
        expected_returns(evaluator, after, returns)
        for seat in range(s.num_players):
            tree.values[child, seat] = returns[seat]


@rule
def best_child(tree: Tree, node: Node) -> int:
    best = node.first_child
    for child in children_of(node):
        if tree.values[child, node.player] > tree.values[best, node.player]:
            best = child
    return best


@large_rule
def revalue(tree: Tree, index: int, greed: float) -> None:
    """`greed` is the best child's part in the value of a decision."""
    node = tree.nodes[index]
    rolls = node.player == CHANCE
    best = 0 if rolls else best_child(tree, node)
    for seat in range(tree.values.shape[1]):
        total = weights = 0.0
        for child in children_of(node):
            weight = (
                tree.nodes[child].prior if rolls else tree.nodes[child].visits + (child == best)
            )
            total += weight * tree.values[child, seat]
            weights += weight
        value = total / weights
        if not rolls:
            value += greed * (tree.values[best, seat] - value)
        tree.values[index, seat] = _HASTE * value


@rule
def simulate(search: AfterstateSearch, tree: Tree, root: Header) -> None:
    s, index = copied(search.rules, root, scratch(np.uint8, MAX_POSITION_BYTES)), ROOT
    while tree.nodes[index].children:
        node = tree.nodes[index]
        if index != ROOT:
            index = promising_child(tree, node, search.settings.exploration)
        elif node.visits <= node.children <= search.settings.simulations:  # first, each move once
            index = node.first_child + node.visits - 1
        else:
            index = promising_child(tree, node, search.settings.breadth)
        move_on(search.rules, s, tree.nodes[index].move)
    if s.player != OVER and expand(search.rules, tree, index, s):
        value_children(search.rules, search.evaluator, tree, tree.nodes[index], s)
    while index != NO_PARENT:
        tree.nodes[index].visits += 1
        if tree.nodes[index].children:
            revalue(tree, index, search.settings.greed)
        index = tree.nodes[index].parent


@rule
def restlessness(s: Header, value: float, stream: Stream) -> float:
    """How much value to risk for a change. Two players who never vary can go round for ever.

    It is nothing but now and then, in a game that has dragged on and is still open.
    """
    overdue = s.decisions / (_PATIENCE * s.num_players) - 1
    if overdue <= 0 or below(stream, _RESTLESS_ONE_IN):
        return 0.0
    return min(0.2 * overdue, 0.5) * (1 - value) * (value - lowest_return(s))


@rule
def chosen_action(tree: Tree, s: Header, stream: Stream) -> int:
    """The best of the moves that were looked into about as much as any, with ties drawn by lot."""
    root, most = tree.nodes[ROOT], 0
    for child in children_of(root):
        most = max(most, tree.nodes[child].visits)
    blur = restlessness(s, tree.values[ROOT, root.player], stream)
    action, best, ties = 0, -np.inf, 0
    for child in children_of(root):
        value = tree.values[child, root.player] + (blur * uniform(stream) if blur else 0.0)
        if value >= best and (blur or tree.nodes[child].visits >= most // 4):
            best, ties = value, 1 + ties * (value == best)
            if below(stream, ties) == 0:
                action = tree.nodes[child].move
    return action


@entry
def search_rows(
    search: AfterstateSearch,
    tree: Tree,
    positions: Array,
    streams: Array,
    found: tuple[Array, Array, Array, Array],
) -> None:
    """`found` comes as it should be where there is nothing to search."""
    actions, visits, action_values, values = found
    for row in range(len(positions)):
        s = at(positions, row)
        if s.player == OVER:
            continue
        plant(tree)
        for _ in range(1 + search.settings.simulations):
            simulate(search, tree, s)
        report(tree, visits[row], action_values[row], True)
        if s.player != CHANCE:
            actions[row] = chosen_action(tree, s, streams[row])
        for seat in range(s.num_players):
            values[row, seat] = tree.values[ROOT, seat]
