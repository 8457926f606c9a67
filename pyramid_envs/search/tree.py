"""The tree of `Search`: an array of nodes, with the root first and each node's children together.

A node is a position where there is something to choose or to roll; forced moves get none.
"""

import math
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import definition_of
from pyramid_envs.engine.loops.calls import Rules, legal_actions
from pyramid_envs.engine.loops.play import decide, distinct_moves, make_move
from pyramid_envs.engine.meter import METER, Count
from pyramid_envs.engine.streams import Stream, uniform
from pyramid_envs.jit.decorators import entry, large_rule, rule
from pyramid_envs.kit.definition import MAX_MOVES
from pyramid_envs.kit.machine import scratch
from pyramid_envs.kit.position import CHANCE, Array, Header
from pyramid_envs.parallel.hardware import check_memory
from pyramid_envs.parallel.large_arrays import reused_empty

Found: TypeAlias = tuple[Array, Array, Array, Array]  # the fields of a SearchResult

ROOT, NO_PARENT = 0, -1
_LEAST_DRAW = 1e-12
_MAX_NODES = 2**22  # for one row; a full tree stops growing, and the search goes on
_NODES_A_SIMULATION = 32  # at least: it may pass several chance moves

NODE = np.dtype(
    [
        ("prior", np.float32),
        ("visits", np.int32),
        ("parent", np.int32),
        ("first_child", np.int32),
        ("move", np.int16),
        ("children", np.int16),
        ("player", np.int8),
    ],
    align=True,
)


class Node(Protocol):
    prior: float  # of its move; for a chance move, the probability
    visits: int
    parent: int
    first_child: int
    move: int
    children: int  # 0 until it is expanded
    player: int  # who moves here, once it is expanded


class Tree(NamedTuple):
    """With a further axis in front, these hold a tree for each row."""

    nodes: Array
    values: Array  # [node, seat]: expected returns
    used: Array  # [1]: how many nodes


def capacity_for(game: Game, simulations: int) -> int:
    return min((simulations + 2) * max(widest(game), _NODES_A_SIMULATION), _MAX_NODES)


def widest(game: Game) -> int:
    """The most children of any node."""
    return max(definition_of(game).most_moves, len(definition_of(game).chance_names))


def new_trees(game: Game, simulations: int, rows: int) -> Tree:
    METER.note(Count.BRANCHING)
    capacity = capacity_for(game, simulations)
    size = rows * capacity * (NODE.itemsize + 4 * game.num_players)
    check_memory(f"searching {rows:,} positions with {simulations:,} simulations", size)
    values = reused_empty((rows, capacity, game.num_players), np.float32)
    return Tree(reused_empty((rows, capacity), NODE), values, np.empty((rows, 1), np.int64))


@rule
def tree_of(trees: Tree, row: int) -> Tree:
    return Tree(trees.nodes[row], trees.values[row], trees.used[row])


@rule
def start(node: Node, parent: int, move: int, prior: float) -> None:
    node.parent, node.move, node.prior = parent, move, prior
    node.visits = node.children = 0


@rule
def reset_tree(tree: Tree) -> None:
    start(tree.nodes[ROOT], NO_PARENT, 0, 1.0)
    tree.used[0] = 1


@entry
def reset_trees(trees: Tree) -> None:
    for row in range(len(trees.nodes)):
        reset_tree(tree_of(trees, row))


@rule
def children_of(node: Node) -> range:
    return range(node.first_child, node.first_child + node.children)


@large_rule
def move_on(rules: Rules, s: Header, move: int) -> None:
    """Make a move, and the forced ones that follow."""
    legal = scratch(np.int16, MAX_MOVES)
    make_move(rules, s, move)
    while s.player >= 0 and legal_actions(rules, s, legal) == 1:
        decide(rules, s, legal[0])


@large_rule
def expand(rules: Rules, tree: Tree, index: int, s: Header) -> bool:
    """Give a node its children, with even priors for a decision. False if there is no room."""
    moves, shares = scratch(np.int16, MAX_MOVES), scratch(np.float64, MAX_MOVES)
    count, first, node = distinct_moves(rules, s, moves, shares), tree.used[0], tree.nodes[index]
    if first + count > len(tree.nodes):
        return False
    for i in range(count):
        start(tree.nodes[first + i], index, moves[i], shares[i])
    node.first_child, node.children, node.player = first, count, s.player
    tree.used[0] += count
    return True


@large_rule
def add_noise(tree: Tree, share: float, stream: Stream) -> None:
    """Mix a draw from the flat Dirichlet distribution into the priors of a decision at the root."""
    root, draws, total = tree.nodes[ROOT], scratch(np.float64, MAX_MOVES), 0.0
    if share and root.player != CHANCE:
        for i in range(root.children):
            draws[i] = _LEAST_DRAW - math.log(1 - uniform(stream))
            total += draws[i]
        for i in range(root.children):
            child = tree.nodes[root.first_child + i]
            child.prior += share * (draws[i] / total - child.prior)


@rule
def select_child(tree: Tree, node: Node, exploration: float) -> int:
    """PUCT, for the mover's own return. At a chance move, the outcome most short of its visits."""
    best, best_score, bonus = 0, -math.inf, exploration * math.sqrt(node.visits)
    for index in children_of(node):
        child = tree.nodes[index]
        score = child.prior / (1 + child.visits)
        if node.player != CHANCE:
            score = tree.values[index, node.player] + bonus * score
        if score > best_score:
            best, best_score = index, score
    return best


@rule
def sampled_child(tree: Tree, node: Node, dice: Stream) -> int:
    child, drawn = node.first_child, uniform(dice)
    while drawn >= tree.nodes[child].prior and child + 1 < node.first_child + node.children:
        drawn -= tree.nodes[child].prior
        child += 1
    return child


@rule
def report(tree: Tree, visits: Array, action_values: Array, all_valued: bool) -> None:
    """Fill in the root's actions, if a seat is to move there and they are wanted."""
    root = tree.nodes[ROOT]
    if len(visits) and root.children and root.player != CHANCE:
        for index in children_of(root):
            child = tree.nodes[index]
            visits[child.move] = child.visits
            if child.visits or all_valued:
                action_values[child.move] = tree.values[index, root.player]
