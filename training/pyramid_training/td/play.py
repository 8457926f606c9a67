"""Self-play with a value network, and the targets that it gives.

Every position with a choice or a roll is a sample. Its target is what the network, or a search
over it, makes of the positions one move on: the best for the mover, or the exact mean over the
dice. To that is added λ times the error that the next sample turned out to have. So a lucky roll
moves no target, and an exploring move cuts nothing off but its own error.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import bytes_of, compiled_game, starts
from pyramid_envs.engine.loops.calls import Rules, at, copied
from pyramid_envs.engine.loops.play import draw
from pyramid_envs.engine.loops.scripted import stakes
from pyramid_envs.engine.positions import Positions, from_bytes
from pyramid_envs.engine.stepper import MAX_TRIES
from pyramid_envs.engine.streams import below, uniform
from pyramid_envs.jit.decorators import entry, large_rule, rule
from pyramid_envs.kit.machine import claim
from pyramid_envs.kit.position import CHANCE, OVER, Array, Header
from pyramid_envs.kit.seats import is_in
from pyramid_envs.nn.evaluator import CompiledEvaluator, Evaluator
from pyramid_envs.parallel.hardware import check_memory
from pyramid_envs.parallel.large_arrays import reused_empty
from pyramid_envs.search.afterstates import (
    AfterstateSearch,
    enough_visits,
    grow,
    grow_trees,
    new_search,
)
from pyramid_envs.search.tree import (
    ROOT,
    Tree,
    children_of,
    move_on,
    new_trees,
    sampled_child,
    tree_of,
)
from pyramid_training.compute.threads import in_threads, torchs_threads_shared

# The columns of a tally: games that ended, those truncated, their decisions, and all decisions.
GAMES, TRUNCATED, LENGTHS, DECISIONS = range(4)
_AT_A_TIME = 8  # games that a thread claims


class Samples(NamedTuple):
    """Step `t` of game `g` is sample t * games + g."""

    positions: Array  # [sample, byte]
    ahead: Array  # [sample, seat]: the return by looking ahead, to which `find_targets` adds
    reached: Array  # [sample, seat]: the return by the value of the position that was reached
    targets: Array  # [sample, seat]: the expected share of the win
    ends: Array  # [sample]: whether the game ended with this step
    goes_on: Array  # [sample]: whether the game went on, by the dice or by the best move


class Round(NamedTuple):
    """A row for each game. It draws on its own dice alone, so any thread may play it."""

    rules: Rules
    start: Array
    positions: Array
    dice: Array
    tally: Array
    samples: Samples
    exploration: float  # the chance of a random move


def new_samples(game: Game, count: int) -> Samples:
    size = compiled_game(game).layout.itemsize
    check_memory(f"a round of {count:,} steps", count * (size + 24 * game.num_players))
    ahead, reached, targets = np.zeros((3, count, game.num_players))
    ends, goes_on = np.zeros((2, count), np.bool_)
    return Samples(reused_empty((count, size), np.uint8), ahead, reached, targets, ends, goes_on)


def play(
    evaluators: Sequence[Evaluator],
    positions: Positions,
    dice: Array,
    samples: Samples,
    simulations: int,
    exploration: float,
) -> list[int]:
    """Fill the samples, in a thread for each evaluator, and give the tally."""
    game, tally = positions.game, np.zeros((len(positions), 4), np.int64)
    rules, start = compiled_game(game).rules, bytes_of(starts(game, 1))
    work = Round(rules, start, bytes_of(positions), dice, tally, samples, exploration)
    shares = pairwise(len(positions) * i // len(evaluators) for i in range(len(evaluators) + 1))
    next_row, jobs = np.zeros(1, np.int64), list[Callable[[], None]]()
    for evaluator, (first, end) in zip(evaluators, shares, strict=True):
        if isinstance(evaluator, CompiledEvaluator):
            search = new_search(game, simulations), evaluator, new_trees(game, simulations, 1)
            jobs.append(partial(play_rows, work, *search, next_row))
        else:
            jobs.append(partial(play_in_step, work, game, evaluator, simulations, first, end))
    with torchs_threads_shared(1 if isinstance(evaluators[0], CompiledEvaluator) else len(jobs)):
        in_threads(jobs, len(jobs))
    return tally.sum(axis=0).tolist()


def play_in_step(
    work: Round,
    game: Game,
    evaluator: Callable[[Positions], Array],
    simulations: int,
    first: int,
    end: int,
) -> None:
    """Each step is taken in all of these games at once, so that a function gets large batches."""
    plan, trees = (
        new_search(game, simulations, rows=end - first),
        new_trees(game, simulations, end - first),
    )
    for step in range(len(work.samples.ends) // len(work.positions)):
        begin_steps(work, first, end)
        grow_trees(
            plan,
            evaluator,
            trees,
            from_bytes(game, work.positions[first:end]),
            work.dice[first:end],
        )
        take_steps(work, first, step, trees)


@large_rule
def begin_step(work: Round, row: int) -> Header:
    """What comes before a game's first decision is played, but not learnt."""
    s, tally, tries = at(work.positions, row), work.tally[row], 0
    while s.player == OVER or (s.player == CHANCE and not s.decisions):
        if s.player == CHANCE:
            draw(work.rules, s, work.dice[row])
        else:
            tally[GAMES] += 1
            tally[TRUNCATED] += s.truncated
            tally[LENGTHS] += s.decisions
            copied(work.rules, at(work.start, 0), work.positions[row])
            tries += 1
            if tries > MAX_TRIES:
                raise ValueError("game after game ends with no decision: there is nothing to learn")
    return s


@rule
def best_move(tree: Tree) -> int:
    """The node of the best of those that were looked into enough."""
    root, enough, best = tree.nodes[ROOT], enough_visits(tree), ROOT
    for child in children_of(root):
        better = best == ROOT or tree.values[child, root.player] > tree.values[best, root.player]
        if better and tree.nodes[child].visits >= enough:
            best = child
    return best


@large_rule
def take_step(work: Round, row: int, step: int, tree: Tree) -> None:
    """Keep a sample of the position that `tree` has searched, and move on."""
    s, dice, samples = at(work.positions, row), work.dice[row], work.samples
    root, sample, decisions = tree.nodes[ROOT], step * len(work.positions) + row, s.decisions
    copied(work.rules, s, samples.positions[sample])
    ahead = samples.ahead[sample]
    if s.player == CHANCE:
        best = chosen = sampled_child(tree, root, dice)
        for seat in range(s.num_players):
            ahead[seat] = 0
            for child in children_of(root):
                ahead[seat] += tree.nodes[child].prior * tree.values[child, seat]
    else:
        best = chosen = best_move(tree)
        if uniform(dice) < work.exploration:
            chosen = root.first_child + below(dice, root.children)
        for seat in range(s.num_players):
            ahead[seat] = tree.values[best, seat]
    move_on(work.rules, s, tree.nodes[chosen].move)
    work.tally[row, DECISIONS] += s.decisions - decisions
    samples.ends[sample] = s.player == OVER
    samples.goes_on[sample] = chosen == best and s.player != OVER
    for seat in range(s.num_players):
        samples.reached[sample, seat] = tree.values[chosen, seat]


@entry
def play_rows(
    work: Round, plan: AfterstateSearch, evaluator: CompiledEvaluator, trees: Tree, next_row: Array
) -> None:
    """Claim a few games at a time and play all their steps, until none is left."""
    games, tree = len(work.positions), tree_of(trees, 0)
    while True:
        first = claim(next_row, _AT_A_TIME)
        if first >= games:
            return
        for row in range(first, min(first + _AT_A_TIME, games)):
            for step in range(len(work.samples.ends) // games):
                grow(plan, evaluator, tree, begin_step(work, row), work.dice[row])
                take_step(work, row, step, tree)


@entry
def begin_steps(work: Round, first: int, end: int) -> None:
    for row in range(first, end):
        begin_step(work, row)


@entry
def take_steps(work: Round, first: int, step: int, trees: Tree) -> None:
    for i in range(len(trees.nodes)):
        take_step(work, first + i, step, tree_of(trees, i))


@entry
def find_targets(samples: Samples, games: int, trace: float, discount: float) -> None:
    """`discount` draws a later result towards an even share, which makes a leader press on."""
    for sample in range(len(samples.ahead) - 1, -1, -1):
        s, returns, later = at(samples.positions, sample), samples.ahead[sample], sample + games
        share, spread = stakes(s)
        for seat in range(s.num_players):
            samples.targets[sample, seat] = 0
            if is_in(s, seat):
                if samples.goes_on[sample] and later < len(samples.ahead):
                    error = samples.ahead[later, seat] - samples.reached[sample, seat]
                    returns[seat] += trace * error
                returns[seat] = share + discount * (returns[seat] - share)
                samples.targets[sample, seat] = (returns[seat] - share) / spread + 1 / s.seats_in
