"""What a benchmark trains at each task."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pyramid_envs.engine.game import Game, canonical_name, changed_options, load
from pyramid_envs.engine.internals import definition_of
from pyramid_envs.evaluation.benchmark.tasks import GAME_VERSION, TASKS, task_for
from pyramid_envs.io.checks import short_repr
from pyramid_envs.io.settings import parse_setting
from pyramid_envs.io.yaml_file import Document
from pyramid_envs.nn.policy import action_facts
from pyramid_training.config.keys import Config
from pyramid_training.config.loading import config_document, dotted_key, load_config, resolved
from pyramid_training.config.schema import validate
from pyramid_training.experiments.benchmark.scores import CHECKPOINTS

MAX_CPU_SECONDS = 10**7

_EVALUATIONS = 8  # in a game that has no score
_NOT_TO_BE_SET = {"seed": "--seeds", "game": "--games", "options.num_players": "the protocol"}


@dataclass(frozen=True)
class Method:
    """`config` is a file or a shipped name, in which {game} and {seats} stand for the task's."""

    config: str
    overrides: Sequence[str] = ()
    cpu_seconds: float | None = None  # for each run, in place of the config's steps

    def __post_init__(self) -> None:
        if self.cpu_seconds is not None and not 0 < self.cpu_seconds <= MAX_CPU_SECONDS:
            cause = f"above 0 and at most {MAX_CPU_SECONDS:,}, not {short_repr(self.cpu_seconds)}"
            raise ValueError(f"--cpu-seconds must be {cause}")
        fixed = _NOT_TO_BE_SET | ({"total_timesteps": "--cpu-seconds"} if self.cpu_seconds else {})
        for key in fixed.keys() & self._given.keys():
            raise ValueError(f"--set cannot change {key} here: it comes from {fixed[key]}")

    def at(self, game: Game, earlier: Mapping[str, Any] = {}) -> Config:
        """The checked config for one task. `earlier` are the defaults of a run that has begun."""
        try:
            config = resolved(self._document(game), earlier)
            if _is_scored(game) and task_for(config.load_game()) != task_for(game):
                changed = changed_options(config.load_game()) or "another task"
                raise ValueError(f"the protocol keeps the default options, and this has {changed}")
        except ValueError as error:
            raise ValueError(f"at {task_name(game)}: {error}") from None
        return self.lasting(config, config.total_timesteps)

    def lasting(self, config: Config, steps: int) -> Config:
        """With that many steps, and the checkpoints or evaluations that make its curve."""
        every = {"checkpoint_every": CHECKPOINTS, "evaluation.every": _EVALUATIONS}
        spaced = {key: max(steps // n, 1) for key, n in every.items() if key not in self._given}
        return load_config(config, {"total_timesteps": steps, **spaced})

    @property
    def _given(self) -> dict[str, Document]:
        return dict(parse_setting("--set", text, "ppo.n_steps=64") for text in self.overrides)

    def _document(self, game: Game) -> Document:
        name = self.config.replace("{game}", game.name).replace("{seats}", str(game.num_players))
        document = config_document(name)
        if "game" not in (document.data or {}):
            document = _with(document, {"game": game.name})
        written = validate(Config, document)
        options = changed_options(written.load_game())
        if written.game != game.name:  # whose own options mean nothing here
            options = {key: options[key] for key in options.keys() & {"max_decisions"}}
        task: dict[str, Any] = {
            "game": game.name,
            "version": game.version,
            "options": options | {"num_players": game.num_players},
            # Scoring comes afterwards, so that a run's CPU time is all training.
            "evaluation.against": [] if _is_scored(game) else ["random", "heuristic"],
        }
        if written.network.action_facts and not action_facts(game).size:
            task["network.action_facts"] = False
        document = _with(document, task)
        for key, value in self._given.items():
            document = document.replaced(dotted_key(key), value)
        return document


def tasks_of(names: Sequence[str]) -> Iterator[Game]:
    """Each game at its fewest seats and at its most. With no names, the protocol's ten."""
    for name in dict.fromkeys(map(canonical_name, names or [task.name for task in TASKS])):
        for seats in sorted({load(name).num_players, definition_of(load(name)).max_players}):
            yield load(name, version=GAME_VERSION, num_players=seats)


def task_name(game: Game) -> str:
    return f"{game.name}_{game.num_players}p"


def _is_scored(game: Game) -> bool:
    return task_for(game) is not None


def _with(document: Document, values: dict[str, Any]) -> Document:
    for key, value in values.items():
        document = document.replaced(dotted_key(key), Document(value, {(): "the benchmark"}))
    return document
