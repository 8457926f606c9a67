"""Starting a run, and carrying one on. Torch is imported only once the folder is claimed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pyramid_envs.io.extras import require
from pyramid_envs.io.files import user_path
from pyramid_training.config.fingerprints import run_fingerprints
from pyramid_training.config.identity import check_same_run, identity
from pyramid_training.config.keys import Config
from pyramid_training.config.loading import (
    ConfigSource,
    Overrides,
    config_document,
    overridden,
    resolved,
)
from pyramid_training.runs.display import Display
from pyramid_training.runs.folder import RunFolder
from pyramid_training.runs.stopping import TrainingStopped, stop_requests

if TYPE_CHECKING:
    from pyramid_training.runs.trainer import Trainer
    from pyramid_training.runs.users_callbacks import Callbacks, Logs


def train(
    config: ConfigSource,
    out: str | os.PathLike[str] | None = None,
    overrides: Overrides = (),
    *,
    resume: bool = False,
    quiet: bool = False,
    callback: "Callbacks" = None,
    logger: "Logs" = None,
) -> Path:
    """Train an agent from a config, as the command `pyramid-envs train` does.

    Args:
        config: The path of a YAML file, the name of a shipped config, or a mapping with the same
            keys as the file.
        out: The run folder, which must be new or empty. By default it is `runs/GAME_N`, with the
            first number N that is free.
        overrides: Changes to the config: a mapping from dotted keys to values, such as
            `{"ppo.n_steps": 64}`, or a list of `KEY=VALUE` strings.
        resume: Whether `out` may already hold a run of this config, which is then continued.
        quiet: Whether to leave out the progress display.
        callback: A stable-baselines3 callback, a function of `(locals, globals)`, or a list of
            these. If one returns False, the run is saved and stops, and can be resumed.
        logger: A stable-baselines3 `Logger` or `KVWriter`, which is sent each row of metrics.

    Returns:
        The path of the run folder. `pyramid_envs.evaluate` and `make_bot` take it as a player.

    Raises:
        ValueError: If the config is wrong, or the folder holds something else.
        KeyboardInterrupt: After Ctrl-C or SIGTERM, once a checkpoint has been saved.

    Examples:
        >>> run = train({"game": "freeze_tag", "total_timesteps": 100_000}, "runs/first")
        >>> result = pe.evaluate(run, "freeze_tag", against="heuristic")
    """
    earlier = RunFolder(user_path(out)).earlier_defaults() if resume and out is not None else {}
    config, display = resolved(overridden(config, overrides), earlier), Display(quiet)
    folder = RunFolder.numbered(config.game) if out is None else RunFolder(user_path(out))
    if not (resume and folder.config.exists()):
        folder.check_unused()
    with stop_requests() as stops, folder.locked():
        starts = folder.earlier_starts(display.warn)
        folder.check_unedited(fingerprints := run_fingerprints(config))
        opening = _resuming if resume and folder.config.exists() else _starting
        with opening(config, folder, display) as state:
            module = require("pyramid_training.runs.trainer", "train", "training")
            trainer = module.Trainer(config, folder, display, state, callback, logger)
        folder.note_fingerprints(fingerprints, display.warn)
        with display.warning_of_failure():
            folder.note_versions(starts, trainer.steps, config.total_timesteps)
        _run(trainer, folder, display, stops)
    return folder.path


def resume(
    run: str | os.PathLike[str],
    overrides: Overrides = (),
    *,
    quiet: bool = False,
    callback: "Callbacks" = None,
    logger: "Logs" = None,
) -> Path:
    """Continue a run from its newest checkpoint.

    Args:
        run: The run folder.
        overrides: Changes to its config, as in `train`. A larger `total_timesteps` extends the
            run. Otherwise only `checkpoint_every`, `evaluation.every`, `evaluation.games`,
            `policy_dtype`, `threads` and `device` may change.
        quiet: Whether to leave out the progress display.
        callback: A stable-baselines3 callback, a function or a list of these, as in `train`.
        logger: A stable-baselines3 `Logger` or `KVWriter`, as in `train`.

    Returns:
        The path of the run folder.

    Raises:
        ValueError: If the folder holds no run, or an override changes another key, or your
            rules, network or bots have been edited since the run began.

    Examples:
        >>> run = resume("runs/first", {"total_timesteps": 200_000})
    """
    config = run_config(run)
    return train(config, run, overrides, resume=True, quiet=quiet, callback=callback, logger=logger)


def run_config(run: str | os.PathLike[str]) -> Path:
    folder = RunFolder(user_path(run))
    if not folder.config.is_file():
        raise ValueError(f"{folder.path} is not a run folder: it has no {folder.config.name}")
    return folder.config


@contextmanager
def _starting(config: Config, folder: RunFolder, display: Display) -> Iterator[None]:
    folder.check_unused()
    folder.ledger(display.warn).write(folder.config, config.to_yaml())
    try:
        yield
    except Exception:
        folder.config.unlink()  # it never began, so leave the folder free for another try
        raise


@contextmanager
def _resuming(config: Config, folder: RunFolder, display: Display) -> Iterator[Any]:
    """Yields the newest checkpoint. The stored config changes only once that has been accepted."""
    state = folder.newest_state(display.warn)
    if state:
        before = state["definition"]
    else:
        before = identity(resolved(config_document(folder.config), folder.earlier_defaults()))
    check_same_run(before, config, folder.path)
    yield state
    folder.ledger(display.warn).write(folder.config, config.to_yaml())


def _run(trainer: "Trainer", folder: RunFolder, display: Display, stops: list[int]) -> None:
    try:
        finished = trainer.run(should_stop=lambda: bool(stops))
    except OSError as error:
        cause = f"{error}. Earlier checkpoints are intact; carry on with: {folder.resume_command}"
        raise OSError(cause) from error
    if not finished:
        message = f"Saved at step {trainer.steps:,}. Carry on with: {folder.resume_command}"
        if stops:
            raise TrainingStopped(message, stops[0])
        display.say(message)
