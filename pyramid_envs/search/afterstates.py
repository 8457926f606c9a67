"""Search over afterstates, which values every move of a node at once. `expert` uses it.

A simulation walks down to a leaf, and values all its children. A chance node is then worth the
exact mean of its children, so no dice are rolled and none of their noise gets in. A decision is
worth a blend of its best child and of all of them by visits, since the best is partly just lucky
in the evaluator's errors.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import bytes_of, compiled_game, definition_of, starts
from pyramid_envs.engine.loops.calls import Rules, at, copied
from pyramid_envs.engine.positions import Positions, from_bytes
from pyramid_envs.engine.streams import Stream, below, uniform
from pyramid_envs.jit.decorators import entry, large_rule, rule
from pyramid_envs.jit.rule_errors import is_users
from pyramid_envs.kit.definition import MAX_POSITION_BYTES, SearchSettings
from pyramid_envs.kit.machine import count_at, scratch
from pyramid_envs.kit.position import CHANCE, OVER, Array, Header
from pyramid_envs.kit.seats import lowest_return
from pyramid_envs.nn.evaluator import (
    CompiledEvaluator,
    evaluate,
    expected_returns,
)
from pyramid_envs.search.transpositions import (
    NO_ENTRIES,
    Transpositions,
    entries_for,
    merge_known,
    new_transpositions,
    set_known_aside,
)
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
    reset_tree,
    reset_trees,
    select_child,
    tree_of,
    widest,
)

_SIMULATIONS_PER_CALL = 20_000  # Ctrl-C is heard between calls
_LEAVES_PER_CALL = 16_384  # that a function is asked about
DISCOUNT = 1 - 1e-5  # a later result counts for a little less, so that a won game is finished
_LONG_GAME = 200  # decisions for each seat, before a game counts as dragging on
_VARIED_ONE_IN = 8
_BETWEEN_LOOKS = 32  # simulations, after which a paced search looks for a clear lead
_OVERTIME = 1.2  # on close decisions, which makes up for the few that it ends too soon


class AfterstateSearch(NamedTuple):
    """It has room for its work, so each thread needs its own."""

    rules: Rules
    settings: SearchSettings
    noise: float
    leaves: Array  # positions that wait for their values
    values: Array  # [leaf, seat]
    known: Transpositions


def new_search(
    game: Game, simulations: int, noise: float = 0.0, rows: int = 1, entries: Array = NO_ENTRIES
) -> AfterstateSearch:
    """With room for the leaves of this many rows at once."""
    leaves = starts(game, max(min(rows * widest(game), _LEAVES_PER_CALL), widest(game)))
    settings = definition_of(game).search._replace(simulations=simulations, clear_lead=math.inf)
    known = new_transpositions(game, entries, widest(game))
    return AfterstateSearch(
        compiled_game(game).rules, settings, noise, bytes_of(leaves), leaves.returns(), known
    )


class CompiledSearch:
    """One thread's search over a compiled evaluator. It keeps its room, and the values it has met.

    Only those of our own games' crafted networks are kept. The heuristic is cheaper than a look-up,
    a dense network's rounding depends on which positions it is given together, and a user's
    `encode` may read `s.decisions`, which a position's key leaves out.
    """

    def __init__(
        self,
        game: Game,
        evaluator: CompiledEvaluator,
        simulations: int,
        noise: float,
        shared: Array,
    ) -> None:
        entries, encode = NO_ENTRIES, definition_of(game).encode
        if evaluator.crafted and encode and not is_users(encode):
            entries = shared if len(shared) else entries_for(simulations)
        self.game, self._evaluator = game, evaluator
        self._plan = new_search(game, simulations, noise, entries=entries)
        self._paced = self._plan._replace(settings=_paced(game, self._plan.settings))
        self._tree = new_trees(game, self._paced.settings.simulations, 1)

    def run(self, roots: Array, streams: Array, found: Found, is_paced: bool) -> None:
        """A paced search stops once its action is clear, and goes on longer while it is not."""
        plan = self._paced if is_paced else self._plan
        at_a_time = 1 + _SIMULATIONS_PER_CALL // (1 + plan.settings.simulations)
        for first in range(0, len(roots), at_a_time):
            some = slice(first, first + at_a_time)
            part: Any = tuple(array[some] for array in found)
            search_rows(plan, self._evaluator, self._tree, roots[some], streams[some], part)


def _paced(game: Game, settings: SearchSettings) -> SearchSettings:
    clear_lead = definition_of(game).search.clear_lead
    if clear_lead == math.inf or settings.simulations < 4 * _BETWEEN_LOOKS:
        return settings
    return settings._replace(
        simulations=int(_OVERTIME * settings.simulations), clear_lead=clear_lead
    )


def search(
    evaluator: Callable[[Positions], Array],
    positions: Positions,
    simulations: int,
    noise: float,
    streams: Array,
    found: Found,
) -> None:
    """Over a function, which is asked about the leaves of all rows at once."""
    game, roots = positions.game, bytes_of(positions)
    trees, plan = (
        new_trees(game, simulations, len(roots)),
        new_search(game, simulations, noise, len(roots)),
    )
    grow_trees(plan, evaluator, trees, positions, streams)
    conclude_rows(trees, roots, streams, found)


def grow_trees(
    plan: AfterstateSearch,
    evaluator: Callable[[Positions], Array],
    trees: Tree,
    positions: Positions,
    streams: Array,
) -> None:
    """`grow` for every row, asking a function about the leaves of many at once."""
    roots, game = bytes_of(positions), positions.game
    reached = np.empty((len(roots), 2), np.int64)
    reset_trees(trees)
    for _ in range(1 + plan.settings.simulations):
        first = 0
        while first < len(roots):
            end, count = descend_rows(plan, trees, roots, first, widest(game), reached)
            plan.values[:count] = expected_returns(evaluator, from_bytes(game, plan.leaves[:count]))
            back_up_rows(plan, trees, first, reached[first:end], streams)
            first = end


@rule
def best_child(tree: Tree, node: Node) -> int:
    best, most = node.first_child, tree.values[node.first_child, node.player]
    for child in children_of(node):
        value = tree.values[child, node.player]
        best, most = child if value > most else best, max(most, value)
    return best


@large_rule
def revalue(tree: Tree, index: int, greed: float) -> None:
    """`greed` is the best child's part in the value of a decision."""
    node = tree.nodes[index]
    rolls = node.player == CHANCE
    best = 0 if rolls else best_child(tree, node)
    seats = tree.values.shape[1]
    for first in range(0, seats, 2):  # two at a time, since each sum waits for its last addition
        second, weights, firsts, seconds = min(first + 1, seats - 1), 0.0, 0.0, 0.0
        for child in children_of(node):
            weight = (
                tree.nodes[child].prior if rolls else tree.nodes[child].visits + (child == best)
            )
            firsts += weight * tree.values[child, first]
            seconds += weight * tree.values[child, second]
            weights += weight
        for seat, value in ((first, firsts / weights), (second, seconds / weights)):
            if not rolls:
                value += greed * (tree.values[best, seat] - value)
            tree.values[index, seat] = DISCOUNT * value


@rule
def descend(plan: AfterstateSearch, tree: Tree, root: Header, leaves: Array) -> tuple[int, int]:
    """Walk down to a leaf, and put its children in `leaves`. Gives it, and how many they are."""
    s, index = copied(plan.rules, root, scratch(np.uint8, MAX_POSITION_BYTES)), ROOT
    while tree.nodes[index].children:
        node = tree.nodes[index]
        if index != ROOT:
            index = select_child(tree, node, plan.settings.exploration)
        elif node.visits <= node.children <= plan.settings.simulations:  # first, each move once
            index = node.first_child + node.visits - 1
        else:
            index = select_child(tree, node, plan.settings.breadth)
        move_on(plan.rules, s, tree.nodes[index].move)
    leaf = tree.nodes[index]
    if s.player != OVER and expand(plan.rules, tree, index, s):
        count_at(plan.rules.meter, leaf.children * (s.player == CHANCE))  # decisions count below
        for i in range(leaf.children):
            after = copied(plan.rules, s, leaves[i])
            move_on(plan.rules, after, tree.nodes[leaf.first_child + i].move)
    return index, leaf.children


@rule
def back_up(plan: AfterstateSearch, tree: Tree, index: int, values: Array, stream: Stream) -> None:
    """`values` are those of the leaf's children."""
    leaf = tree.nodes[index]
    for i in range(leaf.children):
        for seat in range(values.shape[1]):
            tree.values[leaf.first_child + i, seat] = values[i, seat]
    if index == ROOT and leaf.children:
        add_noise(tree, plan.noise, stream)
    while index != NO_PARENT:
        tree.nodes[index].visits += 1
        if tree.nodes[index].children:
            revalue(tree, index, plan.settings.greed)
        index = tree.nodes[index].parent


@large_rule
def has_clear_lead(settings: SearchSettings, tree: Tree, s: Header, done: int) -> bool:
    """Whether one action is further ahead than the simulations that are left might make up.

    Values move less as those run out, and less in a game that is nearly won or lost.
    """
    root = tree.nodes[ROOT]
    if settings.clear_lead == math.inf or s.player < 0 or done < root.children:
        return False
    best, second = best_child(tree, root), -math.inf
    for child in children_of(root):
        if child != best:
            second = max(second, tree.values[child, s.player])
    value = tree.values[best, s.player]
    chance = (value - lowest_return(s)) / (1 - lowest_return(s))
    doubt = 4 * chance * (1 - chance)
    needed = settings.clear_lead * doubt * (math.sqrt(settings.simulations / done) - 1)
    return value - second > needed and tree.nodes[best].visits >= enough_visits(tree)


@rule
def grow(
    plan: AfterstateSearch, evaluator: CompiledEvaluator, tree: Tree, root: Header, stream: Stream
) -> None:
    reset_tree(tree)
    for done in range(1 + plan.settings.simulations):
        index, count = descend(plan, tree, root, plan.leaves)
        unknown = set_known_aside(plan.known, plan.leaves[:count])
        evaluate(evaluator, plan.leaves[:unknown], True, plan.values)
        merge_known(plan.known, count, unknown, plan.values)
        back_up(plan, tree, index, plan.values, stream)
        looks = done > 0 and done % _BETWEEN_LOOKS == 0
        if looks and has_clear_lead(plan.settings, tree, root, done):
            break


@entry
def descend_rows(
    plan: AfterstateSearch, trees: Tree, roots: Array, first: int, most: int, reached: Array
) -> tuple[int, int]:
    """From row `first` on, while there is room for the `most` leaves that a row can have.

    Notes each row's node and first leaf. Gives the row at which it stopped, and the leaves made.
    """
    row, total = first, 0
    while row < len(roots) and total + most <= len(plan.leaves):
        index, count = descend(plan, tree_of(trees, row), at(roots, row), plan.leaves[total:])
        reached[row, 0], reached[row, 1] = index, total
        row, total = row + 1, total + count
    return row, total


@entry
def back_up_rows(
    plan: AfterstateSearch, trees: Tree, first: int, reached: Array, streams: Array
) -> None:
    for i in range(len(reached)):
        tree, values = tree_of(trees, first + i), plan.values[reached[i, 1] :]
        back_up(plan, tree, reached[i, 0], values, streams[first + i])


@rule
def random_margin(s: Header, value: float, stream: Stream) -> float:
    """How much value to risk for a change. Two players who never vary can go round for ever.

    It is nothing but now and then, in a game that has dragged on and is still open.
    """
    overdue = s.decisions / (_LONG_GAME * s.num_players) - 1
    if overdue <= 0 or below(stream, _VARIED_ONE_IN):
        return 0.0
    return min(0.2 * overdue, 0.5) * (1 - value) * (value - lowest_return(s))


@rule
def enough_visits(tree: Tree) -> int:
    """For a move's value to be trusted about as much as that of any other at the root."""
    most = 0
    for child in children_of(tree.nodes[ROOT]):
        most = max(most, tree.nodes[child].visits)
    return most // 4


@rule
def chosen_action(tree: Tree, s: Header, stream: Stream) -> int:
    """The best of the moves that were visited about as much as any, with ties drawn at random."""
    root, enough = tree.nodes[ROOT], enough_visits(tree)
    margin = random_margin(s, tree.values[ROOT, root.player], stream)
    action, best, ties = 0, -np.inf, 0
    for child in children_of(root):
        value = tree.values[child, root.player] + (margin * uniform(stream) if margin else 0.0)
        if value >= best and (margin or tree.nodes[child].visits >= enough):
            best, ties = value, 1 + ties * (value == best)
            if below(stream, ties) == 0:
                action = tree.nodes[child].move
    return action


@rule
def conclude(tree: Tree, s: Header, stream: Stream, found: Found, row: int) -> None:
    """`found` comes as it should be where the game is over."""
    actions, visits, action_values, values = found
    if s.player != OVER:
        report(tree, visits[row], action_values[row], True)
        if s.player != CHANCE:
            actions[row] = chosen_action(tree, s, stream)
        for seat in range(s.num_players):
            values[row, seat] = tree.values[ROOT, seat]


@entry
def conclude_rows(trees: Tree, roots: Array, streams: Array, found: Found) -> None:
    for row in range(len(roots)):
        conclude(tree_of(trees, row), at(roots, row), streams[row], found, row)


@entry
def search_rows(
    plan: AfterstateSearch,
    evaluator: CompiledEvaluator,
    trees: Tree,
    roots: Array,
    streams: Array,
    found: Found,
) -> None:
    """One tree serves each row in turn."""
    tree = tree_of(trees, 0)
    for row in range(len(roots)):
        grow(plan, evaluator, tree, at(roots, row), streams[row])
        conclude(tree, at(roots, row), streams[row], found, row)
