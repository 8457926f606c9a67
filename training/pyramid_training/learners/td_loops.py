"""Self-play with a value network, and the targets that it gives.

Every position with a choice or a roll is a sample. Its target is what the network makes of the
positions one move on: the best for the mover, or the exact mean over the dice. To that is added
λ times the error that the next sample turned out to have. So a lucky roll moves no target, and
an exploring move cuts nothing off but its own error.
"""

from typing import NamedTuple

import numpy as np

from pyramid_envs.bots.networks.evaluator import CompiledEvaluator
from pyramid_envs.bots.searches.afterstates import best_child, value_children
from pyramid_envs.bots.searches.tree import (
    ROOT,
    Tree,
    children_of,
    expand,
    move_on,
    plant,
    rolled_child,
)
from pyramid_envs.engine.loops.calls import Rules, at, copied, encode
from pyramid_envs.engine.loops.play import draw
from pyramid_envs.engine.loops.scripted import stakes
from pyramid_envs.engine.streams import Stream, below, uniform
from pyramid_envs.kit.inputs import INPUTS
from pyramid_envs.kit.position import CHANCE, OVER, Array, Header
from pyramid_envs.kit.seats import is_in, next_seat_in
from pyramid_envs.support.compiling import entry, rule

GAMES, TRUNCATED, DECISIONS = range(3)  # the tally of games that have ended


class Actor(NamedTuple):
    rules: Rules
    evaluator: CompiledEvaluator
    tree: Tree  # room for one position's children
    exploration: float  # the chance of a random move


class Samples(NamedTuple):
    """Each is [sample, seat], and step `t` of game `g` is sample t * games + g."""

    inputs: Array
    playing: Array  # whether the seat is in
    following: Array  # the next seat in
    ahead: Array  # its return by one move of lookahead; `find_targets` makes this the target
    reached: Array  # its return by the network's value of the position that was reached
    stakes: Array  # [sample, 2], as `scripted.stakes` gives them
    ends: Array  # [sample]: whether the game ended with this step
    goes_on: Array  # [sample]: whether the game went on, by the dice or by the best move
    targets: Array  # the seat's chance of winning


def new_samples(count: int, seats: int) -> Samples:
    by_seat = (
        np.zeros((count, seats), kind) for kind in (INPUTS, np.bool_, np.int64, float, float)
    )
    flags, targets = np.zeros((2, count), np.bool_), np.zeros((count, seats), np.float32)
    return Samples._make((*by_seat, np.zeros((count, 2)), *flags, targets))


@rule
def describe(evaluator: CompiledEvaluator, s: Header, samples: Samples, sample: int) -> None:
    encode(evaluator.encoder, s, samples.inputs[sample])
    samples.stakes[sample, 0], samples.stakes[sample, 1] = stakes(s)
    for seat in range(s.num_players):
        samples.playing[sample, seat] = is_in(s, seat)
        samples.following[sample, seat] = next_seat_in(s, seat)


@rule
def play_step(actor: Actor, s: Header, dice: Stream, samples: Samples, sample: int) -> None:
    rules, evaluator, tree, exploration = actor
    describe(evaluator, s, samples, sample)
    plant(tree)
    expand(rules, tree, ROOT, s)
    root, ahead = tree.nodes[ROOT], samples.ahead[sample]
    value_children(rules, evaluator, tree, root, s)
    if s.player == CHANCE:
        best = chosen = rolled_child(tree, root, dice)
        for seat in range(s.num_players):
            ahead[seat] = 0
            for child in children_of(root):
                ahead[seat] += tree.nodes[child].prior * tree.values[child, seat]
    else:
        best = chosen = best_child(tree, root)
        if uniform(dice) < exploration:
            chosen = root.first_child + below(dice, root.children)
        for seat in range(s.num_players):
            ahead[seat] = tree.values[best, seat]
    move_on(rules, s, tree.nodes[chosen].move)
    samples.ends[sample] = s.player == OVER
    samples.goes_on[sample] = chosen == best and s.player != OVER
    for seat in range(s.num_players):
        samples.reached[sample, seat] = tree.values[chosen, seat]


@entry
def play(actor: Actor, games: tuple[Array, Array, Array], samples: Samples, tally: Array) -> None:
    """Fill the samples. What comes before a game's first decision is played, but not learnt."""
    positions, dice, start = games
    for row in range(len(positions)):
        s = at(positions, row)
        for sample in range(row, len(samples.ahead), len(positions)):
            while s.player == OVER or (s.player == CHANCE and not s.decisions):
                if s.player == CHANCE:
                    draw(actor.rules, s, dice[row])
                else:
                    tally[GAMES] += 1
                    tally[TRUNCATED] += s.truncated
                    tally[DECISIONS] += s.decisions
                    copied(actor.rules, at(start, 0), positions[row])
            play_step(actor, s, dice[row], samples, sample)


@entry
def find_targets(samples: Samples, games: int, trace: float, discount: float) -> None:
    """`discount` draws a later result towards an even share, which makes a leader press on."""
    seats = samples.ahead.shape[1]
    for sample in range(len(samples.ahead) - 1, -1, -1):
        returns, later, playing = samples.ahead[sample], sample + games, samples.playing[sample]
        share, spread, seats_in = samples.stakes[sample, 0], samples.stakes[sample, 1], 0
        for seat in range(seats):
            seats_in += playing[seat]
        for seat in range(seats):
            samples.targets[sample, seat] = 0
            if playing[seat]:
                if samples.goes_on[sample] and later < len(samples.ahead):
                    returns[seat] += trace * (
                        samples.ahead[later, seat] - samples.reached[sample, seat]
                    )
                returns[seat] = share + discount * (returns[seat] - share)
                samples.targets[sample, seat] = (returns[seat] - share) / spread + 1 / seats_in
