"""Random legal play through each of our interfaces, and through its peer."""

import itertools
import random
from functools import cache
from typing import Any

import pettingzoo

import pyramid_envs as pe
from benchmarks.timing import Work


def aec_loop(env: Any) -> Work:
    """The same loop for our envs and PettingZoo's. Counts the steps that carry an action."""
    rng = random.Random(0)
    env.reset(seed=0)

    def one_game() -> int:
        steps = 0
        env.reset()
        for _ in env.agent_iter():
            seen, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                legal = seen["action_mask"].nonzero()[0]
                env.step(legal[rng.randrange(len(legal))])
                steps += 1
        return steps

    return one_game


def aec_steps(game: pe.Game) -> Work:
    return aec_loop(pe.env(game))


def pettingzoo_connect_four() -> Work:
    return aec_loop(pettingzoo.make("aec", "classic/connect_four-v3"))


def batch_steps(game: pe.Game, num_envs: int = 1024, threads: int = 1) -> Work:
    batch = pe.batch_env(game, num_envs, seed=0, threads=threads)
    batch.reset()

    def one_step() -> int:
        return len(batch.step(batch.random_actions()).observation)

    for _ in range(300):  # so that the games are no longer all at their start
        one_step()
    return one_step


@cache
def pgx_steps(num_envs: int, name: str = "connect_four") -> Work:
    """Choosing and stepping are one jitted call, which is the fastest way to use it stepwise."""
    import jax
    import pgx
    from pgx.experimental import auto_reset

    env = pgx.make(name)

    def choose_and_step(state: Any, key: Any) -> Any:
        key, choice, resets = jax.random.split(key, 3)
        actions = jax.random.categorical(choice, jax.numpy.log(state.legal_action_mask), axis=1)
        keys = jax.random.split(resets, num_envs)
        return jax.vmap(auto_reset(env.step, env.init))(state, actions, keys), key

    step, key = jax.jit(choose_and_step), jax.random.PRNGKey(0)
    carried = jax.vmap(env.init)(jax.random.split(key, num_envs)), key

    def some_steps() -> int:
        nonlocal carried
        for _ in range(10):
            carried = step(*carried)
        carried[0].observation.block_until_ready()
        return 10 * num_envs

    some_steps()
    return some_steps


def playout_moves(game: pe.Game, games: int = 200) -> Work:
    seeds = itertools.count()
    return lambda: pe.random_playouts(game, games, seed=next(seeds)).moves


def openspiel_playouts(name: str = "einstein_wurfelt_nicht") -> Work:
    import pyspiel

    game, seeds = pyspiel.load_game(name), itertools.count()
    bots = [pyspiel.make_uniform_random_bot(seat, seat) for seat in range(2)]

    def one_game() -> int:
        state = game.new_initial_state()
        pyspiel.evaluate_bots(state, bots, next(seeds))
        return state.move_number()

    return one_game
