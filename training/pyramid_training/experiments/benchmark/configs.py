"""A learner that is a training config, carried to each task."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyramid_envs.engine.game import Game, changed_options
from pyramid_envs.engine.meter import METER
from pyramid_envs.evaluation.benchmark.tasks import task_for
from pyramid_envs.io.extras import require
from pyramid_envs.io.yaml_file import Document
from pyramid_envs.nn.policy import action_facts
from pyramid_envs.user_code.fingerprints import Fingerprints
from pyramid_training.config.fingerprints import run_fingerprints
from pyramid_training.config.keys import Config
from pyramid_training.config.loading import (
    ConfigSource,
    Overrides,
    config_document,
    dotted_key,
    parsed_overrides,
    resolved,
)
from pyramid_training.config.schema import validate
from pyramid_training.experiments.benchmark.referee import Trial
from pyramid_training.experiments.sweeps.curves import Budget, Curve, Track
from pyramid_training.experiments.sweeps.gpus import own_gpu
from pyramid_training.experiments.sweeps.run_log import RunLog, digest_of, recipe_of
from pyramid_training.runs.folder import RunFolder

_OUT_OF_REACH = 10**15
_NOT_TO_BE_SET = {
    "seed": "--seeds",
    "game": "--games",
    "options.num_players": "the protocol",
    "version": "the protocol",
}


class Template:
    """A config for all tasks. In the name of a file, {game} and {seats} stand for the task's."""

    def __init__(self, config: ConfigSource, overrides: Overrides = ()) -> None:
        self._config = os.fspath(config) if isinstance(config, os.PathLike) else config
        self.overrides = dict(parsed_overrides(overrides))
        self.name = Path(self._config).name if isinstance(self._config, str) else "a config"
        for key in _NOT_TO_BE_SET.keys() & self.overrides.keys():
            raise ValueError(f"--set cannot change {key} here: it comes from {_NOT_TO_BE_SET[key]}")

    @property
    def digest(self) -> str:
        """Of what was written, which is the same at every task."""
        varies = "{game}" in str(self._config) or "{seats}" in str(self._config)
        written = self.name if varies else config_document(self._config).data
        return digest_of([written, {key: x.data for key, x in self.overrides.items()}])

    def at(self, game: Game, keys: Mapping[str, Any], earlier: Mapping[str, Any] = {}) -> Config:
        """The checked config for one task. `earlier` are the defaults of a run that has begun."""
        try:
            config = resolved(self._document(game, keys), earlier)
            if task_for(game) and task_for(config.load_game()) != task_for(game):
                changed = changed_options(config.load_game()) or "another task"
                raise ValueError(f"the protocol keeps the default options, and this has {changed}")
        except ValueError as error:
            raise ValueError(f"at {task_name(game)}: {error}") from None
        return config

    def entrant(self, game: Game) -> "ConfigEntrant":
        if "total_timesteps" in self.overrides:
            raise ValueError("--set cannot change total_timesteps here: it comes from --steps")
        keys = {"total_timesteps": _OUT_OF_REACH, "evaluation.against": []}
        return ConfigEntrant(self.at(game, keys))

    def _document(self, game: Game, keys: Mapping[str, Any]) -> Document:
        source = self._config
        if isinstance(source, str):
            source = source.replace("{game}", game.name).replace("{seats}", str(game.num_players))
        document = config_document(source)
        if "game" not in (document.data or {}):
            document = _with(document, {"game": game.name})
        written = validate(Config, document)
        options = changed_options(written.load_game())
        if written.game != game.name:  # whose own options mean nothing here
            options = {key: options[key] for key in options.keys() & {"max_decisions"}}
        options |= {"num_players": game.num_players}
        task = {"game": game.name, "version": game.version, "options": options, **keys}
        if written.network.action_facts and not action_facts(game).size:
            task["network.action_facts"] = False
        document = _with(document, task)
        for key, value in self.overrides.items():
            document = document.replaced(dotted_key(key), value)
        return document


@dataclass(frozen=True)
class ConfigEntrant:
    """The config at one task."""

    config: Config

    @property
    def threads(self) -> int:
        return self.config.threads

    @property
    def recipe(self) -> str:
        """Some games have no action facts, which makes no other config of it."""
        return recipe_of(self.config, "network.action_facts")

    @property
    def fingerprints(self) -> Fingerprints:
        return run_fingerprints(self.config)

    def run(self, seed: int, budget: Budget, folder: Path, track: Track) -> list[Curve]:
        """It leaves a finished run in `folder`."""
        module = require(f"{__package__}.budgeted_trainer", "train", "a benchmark")
        config, run = self.config.model_copy(update={"seed": seed}), RunFolder(folder)
        trial = Trial(config.load_game(), config.evaluation.games, config.evaluation.deterministic)
        if task_for(trial.game):
            trial = Trial(trial.game)
        run.note_fingerprints(self.fingerprints, print)
        run.note_versions([], 0, None)
        with own_gpu(config.device, folder.parents[1]):
            trainer = module.BudgetedTrainer(config, run, budget, trial)
            with METER.turned(True), trainer.trained() as referee:
                fields = {"recipe": self.recipe, "fingerprints": RunLog(run).fingerprints}
                return referee.curves(run.final_policy, track, seed=seed, **fields)


def task_name(game: Game) -> str:
    return f"{game.name}_{game.num_players}p"


def _with(document: Document, values: Mapping[str, Any]) -> Document:
    for key, value in values.items():
        document = document.replaced(dotted_key(key), Document(value, {(): "the benchmark"}))
    return document
