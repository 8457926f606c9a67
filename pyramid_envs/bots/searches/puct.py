"""Search with an evaluator in Python, which is asked about one leaf of every row at once.

A simulation walks down, rolling dice of its own, to a decision that has not been valued. Each node
on the way then takes that value into its mean. An untried move is worth what its position was.
"""

from collections.abc import Callable

import numpy as np

from pyramid_envs.bots.searches.tree import (
    NO_PARENT,
    ROOT,
    Found,
    Tree,
    add_noise,
    children_of,
    expand,
    move_on,
    new_trees,
    plant_trees,
    promising_child,
    report,
    rolled_child,
    tree_of,
)
from pyramid_envs.engine.inside import bytes_of, compiled_game, starts
from pyramid_envs.engine.loops.calls import Rules, at, copied
from pyramid_envs.engine.loops.play import draw
from pyramid_envs.engine.positions import Positions
from pyramid_envs.engine.streams import Stream, below
from pyramid_envs.kit.position import CHANCE, OVER, Array, Header
from pyramid_envs.support.compiling import entry, rule

EXPLORATION = 1.5


def search(
    ask: Callable[[Positions], tuple[Array, Array]],
    positions: Positions,
    simulations: int,
    noise: float,
    streams: Array,
    found: Found,
) -> None:
    """`ask` gives float32 priors, which may be empty, and values."""
    game, rows = positions.game, len(positions)
    trees, rules = new_trees(game, simulations, rows), compiled_game(game).rules
    leaves, places = starts(game, rows), np.empty((rows, 2), np.int64)
    plant_trees(trees)
    for _ in range(1 + simulations):
        if count := find_leaves(
            rules, trees, bytes_of(positions), streams, bytes_of(leaves), places
        ):
            take_answers(trees, places[:count], *ask(leaves[:count]), noise, streams)
    conclude(trees, streams, found)


@rule
def walk_down(rules: Rules, tree: Tree, s: Header, dice: Stream) -> int:
    """Take `s` from the root to a leaf, and give the last node on the way."""
    index = ROOT
    while s.player != OVER:
        node = tree.nodes[index]
        if not node.children and not (expand(rules, tree, index, s) and s.player == CHANCE):
            break
        if s.player == CHANCE:
            index = rolled_child(tree, node, dice)
        else:
            index = promising_child(tree, node, EXPLORATION)
        move_on(rules, s, tree.nodes[index].move)
    while s.player == CHANCE:  # the tree is full
        draw(rules, s, dice)
    return index


@rule
def back_up(tree: Tree, index: int, returns: Array) -> None:
    while index != NO_PARENT:
        node, means = tree.nodes[index], tree.values[index]
        for seat in range(len(means)):
            before = means[seat] if node.visits else 0.0
            means[seat] = before + (returns[seat] - before) / (node.visits + 1)
        node.visits += 1
        index = node.parent


@entry
def find_leaves(
    rules: Rules, trees: Tree, roots: Array, dice: Array, leaves: Array, places: Array
) -> int:
    """List the leaves that need the evaluator, each with its row and node. Gives their number."""
    count = 0
    for row in range(len(roots)):
        tree, s = tree_of(trees, row), copied(rules, at(roots, row), leaves[count])
        index = walk_down(rules, tree, s, dice[row])
        if s.player == OVER:
            back_up(tree, index, s.returns)
        else:
            places[count, 0], places[count, 1] = row, index
            count += 1
    return count


@entry
def take_answers(
    trees: Tree, places: Array, priors: Array, values: Array, noise: float, streams: Array
) -> None:
    """Priors are scaled to sum to 1 over the legal moves. Without any there, they stay even."""
    for leaf in range(len(places)):
        tree, index = tree_of(trees, places[leaf, 0]), places[leaf, 1]
        total = 0.0
        for child in children_of(tree.nodes[index]):
            total += priors[leaf, tree.nodes[child].move] if len(priors) else 0.0
            for seat in range(values.shape[1]):
                tree.values[child, seat] = values[leaf, seat]
        if total:
            for child in children_of(tree.nodes[index]):
                tree.nodes[child].prior = priors[leaf, tree.nodes[child].move] / total
        if index == ROOT and not tree.nodes[ROOT].visits:
            add_noise(tree, noise, streams[places[leaf, 0]])
        back_up(tree, index, values[leaf])


@rule
def chosen_action(tree: Tree, stream: Stream) -> int:
    """A move that was seen to win; else the most visited, the best, the likeliest, or by lot."""
    root = tree.nodes[ROOT]
    action, best, ties = 0, (False, -1.0, 0.0, 0.0), 0
    for index in children_of(root):
        child = tree.nodes[index]
        value = tree.values[index, root.player] + 0.0
        wins = value == 1 and child.visits > 0 and not child.children
        merit = wins, child.visits + 0.0, value, child.prior + 0.0
        if merit >= best:
            best, ties = merit, 1 + ties * (merit == best)
            if below(stream, ties) == 0:
                action = child.move
    return action


@entry
def conclude(trees: Tree, streams: Array, found: Found) -> None:
    actions, visits, action_values, values = found
    for row in range(len(actions)):
        tree = tree_of(trees, row)
        report(tree, visits[row], action_values[row], False)
        if tree.nodes[ROOT].children and tree.nodes[ROOT].player != CHANCE:
            actions[row] = chosen_action(tree, streams[row])
        for seat in range(values.shape[1]):
            values[row, seat] = tree.values[ROOT, seat]
