"""Starting a run, and carrying one on. Torch is imported only once the folder is claimed."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pyramid_envs.support.extras import require
from pyramid_envs.support.files import user_path, write_file
from pyramid_training.config.keys import Config, Imitation
from pyramid_training.config.loading import ConfigSource, Overrides, load_config
from pyramid_training.runs.display import Display
from pyramid_training.runs.folder import RunFolder
from pyramid_training.runs.stopping import TrainingStopped, stop_requests

if TYPE_CHECKING:
    from pyramid_training.runs.trainer import Trainer

# What may change when a run resumes. The rest defines the run.
ADJUSTABLE = (
    "total_timesteps",
    "checkpoint_every",
    "evaluation.every",
    "evaluation.games",
    "policy_dtype",
    "threads",
    "device",
)


def train(
    config: ConfigSource,
    out: str | os.PathLike[str] | None = None,
    overrides: Overrides = (),
    *,
    resume: bool = False,
    quiet: bool = False,
) -> Path:
    """Train in the folder `out`, and return its path.

    The folder must be new or empty. With `resume`, it may also hold a run of the same config.
    """
    config = load_config(config, overrides)
    folder = RunFolder.numbered(config.game) if out is None else RunFolder(user_path(out))
    if not (resume and folder.config.exists()):
        folder.check_unused()
    with stop_requests() as stops, folder.locked():
        if resume and folder.config.exists():
            trainer = _resumed(config, folder, Display(quiet))
        else:
            trainer = _started(config, folder, Display(quiet))
        _run(trainer, folder, stops)
    return folder.path


def resume(run: str | os.PathLike[str], overrides: Overrides = (), *, quiet: bool = False) -> Path:
    """Carry on from a run's newest checkpoint. A larger `total_timesteps` extends the run."""
    return train(run_config(run), run, overrides, resume=True, quiet=quiet)


def run_config(run: str | os.PathLike[str]) -> Path:
    folder = RunFolder(user_path(run))
    if not folder.config.is_file():
        raise ValueError(f"{folder.path} is not a run folder: it has no {folder.config.name}")
    return folder.config


def _started(config: Config, folder: RunFolder, display: Display) -> "Trainer":
    folder.check_unused()
    write_file(folder.config, config.to_yaml())
    try:
        return _trainer(config, folder, display, None)
    except Exception:
        folder.config.unlink()  # it never began, so leave the folder free for another try
        raise


def _resumed(config: Config, folder: RunFolder, display: Display) -> "Trainer":
    state = folder.newest_state(display.warn)
    if state and "position layout" in state["definition"]:  # where the first release kept it
        state["games"]["layout"] = state["definition"].pop("position layout")
    before = state["definition"] if state else _definition(load_config(folder.config))
    _check_same_run(before, config, folder)
    trainer = _trainer(config, folder, display, state)
    write_file(folder.config, config.to_yaml())
    return trainer


def _trainer(
    config: Config, folder: RunFolder, display: Display, state: dict[str, Any] | None
) -> "Trainer":
    module = require("pyramid_training.runs.trainer", "train", "training")
    return module.Trainer(config, _definition(config), folder, display, state)


def _run(trainer: "Trainer", folder: RunFolder, stops: list[int]) -> None:
    try:
        finished = trainer.run(should_stop=lambda: bool(stops))
    except OSError as error:
        cause = f"{error}. Earlier checkpoints are intact; carry on with: {folder.resume_command}"
        raise OSError(cause) from error
    if not finished:
        message = f"Saved at step {trainer.steps:,}. Carry on with: {folder.resume_command}"
        raise TrainingStopped(message, stops[0])


def _definition(config: Config) -> dict[str, Any]:
    settings = dict(_flattened(config.model_dump()))
    settings["opponents"] = [list(pair) for pair in config.opponents.items()]  # order matters
    return {key: value for key, value in settings.items() if key not in ADJUSTABLE}


def _flattened(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        if isinstance(value, dict) and not prefix and name != "opponents":
            yield from _flattened(value, f"{name}.")
        else:
            yield prefix + name, value


def _defaults(game: str, imitating: bool) -> dict[str, Any]:
    """What a run from an earlier release had, for each key that did not exist then."""
    imitation = Imitation().model_dump() if imitating else None
    return _definition(Config.model_validate({"game": game, "imitation": imitation}))


def _check_same_run(before: Mapping[str, Any], config: Config, folder: RunFolder) -> None:
    now = _definition(config)
    before = {**_defaults(before["game"], imitating="imitation.bot" in before), **before}
    for key in {**before, **now}:
        if before.get(key) != now.get(key):
            raise ValueError(
                f"the run in {folder.path} has {key}={before.get(key)!r}, not {now.get(key)!r}. "
                f"A resumed run may change only {', '.join(ADJUSTABLE)}; "
                "for anything else, start a new run with initial_policy"
            )
