"""`pyramid-envs warm`. A loop compiles for the arguments it meets, so each use is run once."""

import io
import time
import warnings
from collections.abc import Callable
from contextlib import redirect_stderr, suppress
from functools import cached_property, partial
from typing import Annotated, Any

import numpy as np
import typer

import pyramid_envs as pe
from pyramid_envs.bots.scripted import HeuristicBot
from pyramid_envs.cli import arguments
from pyramid_envs.engine.compiled_game import CompiledGame
from pyramid_envs.engine.internals import compiled_game, definition_of, records_of, starts
from pyramid_envs.engine.meter import METER, add_steps_at
from pyramid_envs.engine.stepper import NoDecisionError
from pyramid_envs.io.extras import MissingExtraError, require
from pyramid_envs.io.files import cache_folder
from pyramid_envs.nn.crafted import CraftedNetwork, crafted_shapes
from pyramid_envs.nn.dense import DenseNetwork, dense_shapes
from pyramid_envs.nn.value_network import Shapes

_COMPILED_PARTS = [
    name for name, part in vars(CompiledGame).items() if isinstance(part, cached_property)
]


def warm_command(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[GAME ...]", help="By default, every game.")
    ] = None,
    workers: arguments.Workers = None,
) -> None:
    """Compile everything now, so that no later program waits. For images and clusters."""
    from pyramid_envs.parallel.jobs import run_jobs

    games = list(dict.fromkeys(pe.load(name) for name in names or pe.list_games()))
    if (folder := cache_folder()) is None:
        raise ValueError("no cache folder is writable: set PYRAMID_ENVS_CACHE to one")
    # In this order, neighbouring jobs need different code, and seldom wait for each other.
    jobs = [
        partial(_quietly, partial(_open, part), game) for part in _COMPILED_PARTS for game in games
    ]
    jobs += [partial(_quietly, step, game) for game in games for step in _warm_ups(game)]
    began = time.monotonic()
    run_jobs(jobs, lambda _index, _result: None, workers=workers, title="Compiling")
    listed = ", ".join(game.name for game in games)
    typer.echo(f"Ready after {time.monotonic() - began:.0f} s: {listed}. The code is in {folder}")


def _quietly(step: Callable[[pe.Game], None], game: pe.Game) -> None:
    """Elsewhere, code that cannot be kept is a warning. Here, keeping it is the whole point."""
    with redirect_stderr(io.StringIO()), warnings.catch_warnings(record=True) as warned:
        step(game)
    for warning in warned:
        if "will not be kept" in str(warning.message):
            raise OSError(str(warning.message))


def _open(part: str, game: pe.Game) -> None:
    getattr(compiled_game(game), part)


def _opening(game: pe.Game) -> pe.Positions:
    positions = pe.Positions([game.new_state()] * 2)
    positions.sample_chance(np.random.default_rng(0))
    return positions


def _positions(game: pe.Game) -> None:
    positions = _opening(game)
    positions.observation()
    positions.hashes()
    positions.children()
    positions.apply(positions.action_mask().argmax(axis=1))
    pe.random_playouts(game, 1)


def _single_games(game: pe.Game) -> None:
    env = pe.single_seat(pe.env(game))
    env.reset(seed=0)
    state = env.game_state.copy()
    env.step(env.action_masks().argmax())
    state.observation(0)
    state.apply(state.legal_actions()[0])


def _batches(game: pe.Game) -> None:
    for threads in (1, 2):  # each has its own loop
        batch = pe.batch_env(game, 2, threads=threads)
        batch.reset()
        batch.step(batch.random_actions())
    with suppress(NoDecisionError):
        batch = pe.batch_env(
            pe.Game(game.name, game.version, game.options | {"max_decisions": 1}), 1
        )
        batch.reset()
        batch.step(batch.random_actions())  # which is truncated


def _matches(game: pe.Game) -> None:
    pe.evaluate("random" if game.has_secrets else "mcts:2", game, games=2, solve=True)
    HeuristicBot(game).act_batch(_opening(game))
    HeuristicBot(game).strategy(_opening(game))
    add_steps_at(METER.switch, 0)


def _searches(game: pe.Game) -> None:
    def even(positions: pe.Positions) -> Any:
        return None, np.zeros((len(positions), game.num_players))

    def blank(shapes: Shapes) -> dict[str, Any]:
        return {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}

    evaluators: list[Any] = ["heuristic", even, DenseNetwork(game, blank(dense_shapes(game, [1])))]
    if definition_of(game).encode:
        evaluators.append(CraftedNetwork(game, blank(crafted_shapes(game, 1, 1))))
    for evaluator in evaluators:
        for method in ("afterstates", "puct"):
            pe.Search(game, evaluator, 2, method=method).run(_opening(game))


def _solving(game: pe.Game) -> None:
    """A solution that is already kept would leave the solver itself out."""
    if kind := definition_of(game).solver:
        solver = kind(records_of(starts(game, 1)))
        next(solver.fill(np.zeros(solver.shape, np.float32)))


def _training(algorithm: str, game: pe.Game) -> None:
    with suppress(MissingExtraError):
        require("pyramid_training.runs.warm_up", "train", "training").warm_up(game, algorithm)


def _warm_ups(game: pe.Game) -> list[Callable[[pe.Game], None]]:
    looking_ahead: list[Callable[[pe.Game], None]] = [_searches, partial(_training, "td")]
    return [
        _matches,
        partial(_training, "ppo"),
        *([] if game.has_secrets else looking_ahead),
        _batches,
        _single_games,
        _positions,
        _solving,
        partial(pe.check_game, games=1),
    ]
