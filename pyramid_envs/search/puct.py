"""Search with an evaluator in Python, which is asked about one leaf of every row at once.

A simulation walks down, rolling dice of its own, to a decision that has not been valued. Each node
on the way then takes that value into its mean. An untried move is worth what its position was.

Many trees outgrow the cache, and each step in one depends on the last. So a group of rows take
their steps in turn, and what one will need next is fetched while the others move.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from pyramid_envs.engine.internals import bytes_of, compiled_game
from pyramid_envs.engine.loops.calls import Rules, at, copied
from pyramid_envs.engine.loops.play import draw
from pyramid_envs.engine.partners import best_returns
from pyramid_envs.engine.positions import Positions, from_bytes
from pyramid_envs.engine.streams import Stream, below
from pyramid_envs.jit.decorators import entry, rule
from pyramid_envs.kit.machine import prefetch
from pyramid_envs.kit.position import CHANCE, OVER, Array, Header
from pyramid_envs.kit.sets import only, pop, when
from pyramid_envs.parallel.large_arrays import reused_empty
from pyramid_envs.search.tree import (
    NO_PARENT,
    ROOT,
    Found,
    Node,
    Tree,
    add_noise,
    children_of,
    expand,
    move_on,
    new_trees,
    report,
    reset_trees,
    sampled_child,
    select_child,
    tree_of,
)

EXPLORATION = 1.5
GROUP = 16  # rows
FEW_CHILDREN = 8  # the room to fetch for a node that is about to be expanded
UNASKED = -1

Answers: TypeAlias = tuple[Array, Array]  # priors, which may be empty, and values; both float32
_NO_ANSWERS = np.empty((0, 0), np.float32), np.empty((0, 0), np.float32)


class Walks(NamedTuple):
    """Each row's search."""

    roots: Array
    trees: Tree
    streams: Array
    node: Array  # where it stands in its tree
    leaf: Array  # its number among the leaves that the evaluator is asked about, or UNASKED


def search(
    ask: Callable[[Positions], Answers],
    positions: Positions,
    simulations: int,
    noise: float,
    streams: Array,
    found: Found,
) -> None:
    game, rows, roots = positions.game, len(positions), bytes_of(positions)
    trees, rules = new_trees(game, simulations, rows), compiled_game(game).rules
    walks, answers = Walks(roots, trees, streams, *np.full((2, rows), UNASKED)), _NO_ANSWERS
    reset_trees(trees)
    for _ in range(1 + simulations):
        leaves = reused_empty(roots.shape, np.uint8)  # the evaluator may keep them
        if count := simulate(rules, walks, answers, noise, leaves):
            answers = ask(from_bytes(game, leaves[:count]))
    simulate(rules, walks, answers, noise, roots[:0])
    conclude(trees, best_returns(game), streams, found)


@entry
def simulate(rules: Rules, walks: Walks, answers: Answers, noise: float, leaves: Array) -> int:
    """Finish the last simulation and, if there is room for leaves, begin the next.

    Gives the number of leaves that need the evaluator.
    """
    count = 0
    for first in range(0, len(walks.roots), GROUP):
        group = group_of(walks, slice(first, first + GROUP))
        take_answers(group, answers, noise)
        walk_up(group, answers[1])
        if len(leaves):
            walk_down(rules, group, leaves[count:])
            count = list_leaves(rules, group, leaves, count)
    return count


@rule
def group_of(walks: Walks, rows: slice) -> Walks:
    trees = Tree(walks.trees.nodes[rows], walks.trees.values[rows], walks.trees.used[rows])
    return Walks(walks.roots[rows], trees, walks.streams[rows], walks.node[rows], walks.leaf[rows])


@rule
def fetch(tree: Tree, first: int, count: int) -> None:
    prefetch(tree.nodes, first, count)
    prefetch(tree.values, first, count)


@rule
def fetch_children(tree: Tree, index: int) -> None:
    node = tree.nodes[index]
    if node.children:
        fetch(tree, node.first_child, node.children)
    else:
        prefetch(tree.nodes, tree.used[0], FEW_CHILDREN)


@rule
def step_down(rules: Rules, tree: Tree, index: int, s: Header, dice: Stream) -> int:
    """Take `s` on from a node, and give the child that it reaches. A leaf gives itself."""
    node = tree.nodes[index]
    if s.player == OVER:
        return index
    if not node.children and not (expand(rules, tree, index, s) and s.player == CHANCE):
        while s.player == CHANCE:  # the tree is full
            draw(rules, s, dice)
        return index
    if s.player == CHANCE:
        index = sampled_child(tree, node, dice)
    else:
        index = select_child(tree, node, EXPLORATION)
    fetch_children(tree, index)
    move_on(rules, s, tree.nodes[index].move)
    return index


@rule
def walk_down(rules: Rules, group: Walks, reached: Array) -> None:
    """From each root to a leaf, whose position is left in `reached`."""
    for row in range(len(group.roots)):
        fetch_children(tree_of(group.trees, row), ROOT)
        copied(rules, at(group.roots, row), reached[row])
        group.node[row] = ROOT
    walking = only(len(group.roots)) - 1
    while walking:
        waiting = walking
        while waiting:
            row, waiting = pop(waiting)
            tree, index = tree_of(group.trees, row), group.node[row]
            group.node[row] = step_down(rules, tree, index, at(reached, row), group.streams[row])
            walking ^= when(group.node[row] == index, only(row))


@rule
def list_leaves(rules: Rules, group: Walks, leaves: Array, count: int) -> int:
    """The group's leaves follow the `count` so far. Keep those that need the evaluator."""
    first = count
    for row in range(len(group.roots)):
        s, index = at(leaves, first + row), group.node[row]
        if s.player == OVER:
            group.leaf[row] = UNASKED
            while index != NO_PARENT:
                index = step_up(tree_of(group.trees, row), index, s.returns)
        else:
            if count < first + row:
                copied(rules, s, leaves[count])
            group.leaf[row], count = count, count + 1
    return count


@rule
def take_answer(tree: Tree, node: Node, answers: Answers, leaf: int) -> None:
    """Priors are scaled to sum to 1 over the legal moves. Without any there, they stay even."""
    (priors, values), total = answers, 0.0
    for child in children_of(node):
        total += priors[leaf, tree.nodes[child].move] if len(priors) else 0.0
        for seat in range(values.shape[1]):
            tree.values[child, seat] = values[leaf, seat]
    if total:
        for child in children_of(node):
            tree.nodes[child].prior = priors[leaf, tree.nodes[child].move] / total


@rule
def take_answers(group: Walks, answers: Answers, noise: float) -> None:
    for row in range(len(group.roots)):
        fetch(tree_of(group.trees, row), group.node[row], 1)
    for row in range(len(group.roots)):
        if group.leaf[row] != UNASKED:
            fetch_children(tree_of(group.trees, row), group.node[row])
    for row in range(len(group.roots)):
        tree, index = tree_of(group.trees, row), group.node[row]
        if group.leaf[row] != UNASKED:
            take_answer(tree, tree.nodes[index], answers, group.leaf[row])
            if index == ROOT and not tree.nodes[ROOT].visits:
                add_noise(tree, noise, group.streams[row])


@rule
def step_up(tree: Tree, index: int, returns: Array) -> int:
    """Take returns into a node's mean, and give its parent."""
    node, means = tree.nodes[index], tree.values[index]
    for seat in range(len(means)):
        before = means[seat] if node.visits else 0.0
        means[seat] = before + (returns[seat] - before) / (node.visits + 1)
    node.visits += 1
    return node.parent


@rule
def walk_up(group: Walks, values: Array) -> None:
    """From each leaf that was asked about, with its values."""
    walking = 0
    for row in range(len(group.roots)):
        walking |= when(group.leaf[row] != UNASKED, only(row))
    while walking:
        waiting = walking
        while waiting:
            row, waiting = pop(waiting)
            tree = tree_of(group.trees, row)
            group.node[row] = step_up(tree, group.node[row], values[group.leaf[row]])
            fetch(tree, group.node[row], 1)
            walking ^= when(group.node[row] == NO_PARENT, only(row))


@rule
def chosen_action(tree: Tree, wins_pay: Array, stream: Stream) -> int:
    """A move that was seen to win; else the most visited, the best, the likeliest, or by drawn."""
    root = tree.nodes[ROOT]
    action, best, ties = 0, (False, -1.0, 0.0, 0.0), 0
    for index in children_of(root):
        child = tree.nodes[index]
        value = tree.values[index, root.player] + 0.0
        wins = value == wins_pay[root.player] and child.visits > 0 and not child.children
        merit = wins, child.visits + 0.0, value, child.prior + 0.0
        if merit >= best:
            best, ties = merit, 1 + ties * (merit == best)
            if below(stream, ties) == 0:
                action = child.move
    return action


@entry
def conclude(trees: Tree, wins_pay: Array, streams: Array, found: Found) -> None:
    actions, visits, action_values, values = found
    for row in range(len(actions)):
        tree = tree_of(trees, row)
        report(tree, visits[row], action_values[row], False)
        if tree.nodes[ROOT].children and tree.nodes[ROOT].player != CHANCE:
            actions[row] = chosen_action(tree, wins_pay, streams[row])
        for seat in range(values.shape[1]):
            values[row, seat] = tree.values[ROOT, seat]
