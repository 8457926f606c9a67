"""Branching positions: one move on, and search."""

import itertools
from functools import cache
from typing import Any

import numpy as np

import pyramid_envs as pe
from benchmarks.timing import Work
from pyramid_envs.engine.positions import state_at
from pyramid_envs.kit.position import Array

SIMULATIONS = 100
MCTX_ACTIONS = 16


def in_play(game: pe.Game, rows: int) -> pe.Positions:
    """Decisions from all stages of random games."""
    batch = pe.batch_env(game, rows, seed=0, skip_forced=True)
    batch.reset()
    for _ in range(300):
        batch.step(batch.random_actions())
    return batch.positions


def children(game: pe.Game, rows: int = 1024) -> Work:
    positions = in_play(game, rows)
    return lambda: len(positions.children().positions.observation())


def children_by_state(game: pe.Game) -> Work:
    """The same children, from states with no history to copy and their actions listed already."""
    positions = in_play(game, 1024)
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


def searching(game: pe.Game, rows: int = 256) -> Work:
    """With an evaluator in Python that hands out random answers, drawn beforehand."""
    positions, rng = in_play(game, rows), np.random.default_rng(0)
    priors = np.exp(rng.normal(size=(2 * rows, game.num_actions))).astype(np.float32)
    values = rng.uniform(-1, 1, (2 * rows, game.num_players)).astype(np.float32)
    offsets = itertools.cycle(range(rows))

    def evaluator(leaves: pe.Positions) -> tuple[Array, Array]:
        first = next(offsets)
        return priors[first : first + len(leaves)], values[first : first + len(leaves)]

    search = pe.Search(game, evaluator, SIMULATIONS)
    return lambda: len(search.run(positions).action) * SIMULATIONS


def expert_moves(game: pe.Game) -> Work:
    positions, expert = in_play(game, 16), pe.Search(game, "expert", SIMULATIONS)
    return lambda: len(expert.run(positions).action)


@cache
def mctx_searching(rows: int = 256) -> Work:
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
