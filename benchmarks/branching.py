"""Branching positions: one move on, a value network's calls, and search."""

import itertools
import tracemalloc
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

import pyramid_envs as pe
from benchmarks.timing import Work
from pyramid_envs.bots.networks.evaluator import evaluate_rows, network_evaluator
from pyramid_envs.bots.networks.expert import expert_network
from pyramid_envs.bots.networks.simd import SIMD_WIDTH, add_multiple, assign
from pyramid_envs.bots.networks.value_network import Weights, logits
from pyramid_envs.engine.inside import are_in, bytes_of, compiled_game
from pyramid_envs.engine.loops.calls import Encoder, at, encode
from pyramid_envs.engine.positions import state_at
from pyramid_envs.kit.inputs import INPUTS
from pyramid_envs.kit.machine import scratch
from pyramid_envs.kit.position import Array
from pyramid_envs.support.compiling import entry

SIMULATIONS = 100
MCTX_ACTIONS = 16


def in_play(game: pe.Game, rows: int) -> pe.Positions:
    """Decisions from all stages of random games."""
    batch = pe.batch_env(game, rows, seed=0, skip_forced=True)
    batch.reset()
    for _ in range(300):
        batch.step(batch.random_actions())
    return batch.positions


def peak_bytes(work: Callable[[], object]) -> int:
    """The most that Python and NumPy hold during the work, touched or not."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def children(positions: pe.Positions) -> Work:
    return lambda: len(positions.children().positions.observation())


def children_by_state(positions: pe.Positions) -> Work:
    """The same children, from states with no history to copy and their actions listed already."""
    states = [state_at(positions, row) for row in range(len(positions))]
    parents = itertools.cycle([(state, state.legal_actions()) for state in states])

    def one_parent() -> int:
        state, actions = next(parents)
        for action in actions:
            child = state.copy()
            child.apply(action)
            child.observation(0)
        return len(actions)

    return one_parent


def valuing(positions: pe.Positions) -> Work:
    """All that a search pays to value a position: its inputs, the network and the softmax."""
    evaluator, returns = network_evaluator(expert_network(positions.game)), positions.returns()

    def value_all() -> int:
        evaluate_rows(evaluator, bytes_of(positions), returns)
        return len(returns)

    return value_all


def network_arithmetic(positions: pe.Positions) -> Work:
    """The network alone. Counts the multiply-adds that it does, and none that it skips."""
    game, rows = positions.game, bytes_of(positions)
    network, inputs = expert_network(game), np.zeros((len(rows), game.num_players), INPUTS)
    _encode_rows(compiled_game(game).encoder, rows, inputs)
    tensors, (seat_units, table_units), playing = network.tensors, network.widths, are_in(positions)
    listed = np.arange(inputs["index"].shape[-1]) < inputs["count"][..., None]
    sums = np.einsum("rsi,rsiu->rsu", inputs["value"] * listed, tensors["seat"][inputs["index"]])
    active = (sums + tensors["seat_bias"] > 0) & playing[..., None]
    table_rows = (
        2 * active.sum() + (game.num_players > 2) * active.any(axis=1).sum() + playing.sum()
    )
    done = int(inputs["count"][playing].sum() * seat_units + table_rows * table_units)
    weights, out = network.weights(), np.empty(game.num_players)

    def run() -> int:
        _logits_of_rows(weights, rows, inputs, out)
        return done

    return run


def peak_arithmetic() -> Work:
    """Multiply-adds on registers alone, in enough separate chains to fill the core."""
    values, repeats = np.zeros(3 * SIMD_WIDTH, np.float32), 100_000

    def run() -> int:
        _multiply_and_add(values, repeats)
        return 2 * SIMD_WIDTH * repeats

    return run


@entry
def _encode_rows(encoder: Encoder, positions: Array, inputs: Array) -> None:
    for row in range(len(positions)):
        encode(encoder, at(positions, row), inputs[row])


@entry
def _logits_of_rows(weights: Weights, positions: Array, inputs: Array, out: Array) -> None:
    for row in range(len(positions)):
        logits(weights, at(positions, row), inputs[row], out)


@entry
def _multiply_and_add(values: Array, repeats: int) -> None:
    first, second = scratch(np.float32, SIMD_WIDTH), scratch(np.float32, SIMD_WIDTH)
    assign(first, values)
    assign(second, values[SIMD_WIDTH:])
    for _ in range(repeats):
        add_multiple(first, values[0], values[2 * SIMD_WIDTH :])
        add_multiple(second, values[1], values[2 * SIMD_WIDTH :])
    assign(values, first)
    assign(values[SIMD_WIDTH:], second)


def searching(positions: pe.Positions) -> Work:
    """With an evaluator in Python that hands out random answers, drawn beforehand."""
    game, rng, rows = positions.game, np.random.default_rng(0), len(positions)
    priors = np.exp(rng.normal(size=(2 * rows, game.num_actions))).astype(np.float32)
    values = rng.uniform(-1, 1, (2 * rows, game.num_players)).astype(np.float32)
    offsets = itertools.cycle(range(rows))

    def evaluator(leaves: pe.Positions) -> tuple[Array, Array]:
        first = next(offsets)
        return priors[first : first + len(leaves)], values[first : first + len(leaves)]

    search = pe.Search(game, evaluator, SIMULATIONS)
    return lambda: len(search.run(positions).action) * SIMULATIONS


@cache
def mctx_searching(rows: int) -> Work:
    """The same evaluator, in one jitted call. It has no game to step, and only a few actions."""
    import jax
    import mctx

    rng = np.random.default_rng(0)
    priors = jax.numpy.array(rng.normal(size=(2 * rows, MCTX_ACTIONS)))
    values = jax.numpy.array(rng.uniform(-1, 1, 2 * rows))

    def step(parameters: Any, key: Any, action: Any, state: Any) -> Any:
        state = (state * MCTX_ACTIONS + action + 1) % (2 * rows)
        nothing = jax.numpy.zeros(rows)
        answer = {"prior_logits": priors[state], "value": values[state]}
        return mctx.RecurrentFnOutput(reward=nothing, discount=nothing - 1, **answer), state

    @jax.jit  # type: ignore[untyped-decorator]
    def search(key: Any) -> Any:
        root = mctx.RootFnOutput(
            prior_logits=priors[:rows], value=values[:rows], embedding=jax.numpy.arange(rows)
        )
        return mctx.muzero_policy(None, key, root, step, SIMULATIONS).action

    return lambda: len(search(jax.random.PRNGKey(0)).block_until_ready()) * SIMULATIONS
