"""Carrying on a benchmark that release 0.3 began. Its runs have no budget, but a config's steps."""

from collections.abc import Callable, Sequence
from pathlib import Path

from pyramid_envs.engine.game import Game, load
from pyramid_envs.evaluation.benchmark.tasks import task_for
from pyramid_envs.evaluation.workspace import workspace
from pyramid_envs.games import OURS
from pyramid_training.config.keys import Config
from pyramid_training.config.loading import load_config
from pyramid_training.experiments.benchmark.configs import Template, task_name
from pyramid_training.experiments.benchmark.referee import RIVALS
from pyramid_training.experiments.benchmark.scores import (
    SCORES,
    SUMMARY,
    score_run,
    stored_score,
    write_curves,
)
from pyramid_training.experiments.sweeps.curves import Curve
from pyramid_training.experiments.sweeps.launch import Run, train_runs
from pyramid_training.experiments.sweeps.run_log import (
    RunLog,
    check_unedited,
    earlier_defaults,
    recipe_of,
    runs_under,
    stored_config,
)
from pyramid_training.experiments.sweeps.sweep_file import Setting
from pyramid_training.runs.folder import RunFolder

_POINTS = {"checkpoint_every": 16, "evaluation.every": 8}  # how many of each a run has


class _ScoredRun(Run):
    def finish(self, log: RunLog) -> None:
        if task := task_for(log.config.load_game(), 1):
            score_run(log, task, log.folder.path / SCORES)


def carry_on(
    template: Template,
    settings: dict[str, object],
    games: Sequence[Game],
    seeds: range,
    out: Path,
    workers: int | None,
    ray: str | None,
    tell: Callable[[str], None],
) -> tuple[list[Curve], dict[str, str]]:
    with workspace(out, "benchmark", settings | {"protocol": 1}, [SUMMARY]) as ledger:
        is_paced = settings["cpu_seconds"] is not None
        tasks = [Setting(task_name(x), {}, _config(template, x, out, is_paced)) for x in games]
        runs = [_ScoredRun(task, seed, out.resolve()) for seed in seeds for task in tasks]
        undone = [run for run in runs if not curves_of(RunFolder(run.folder))]
        failures = train_runs(undone, workers, ray, tell, "Benchmark")
        name = {"method": out.resolve().name}
        curves = [c.model_copy(update=name) for x in runs_under(out, "*/*") for c in curves_of(x)]
        with ledger.replacing(out / SUMMARY) as draft:
            write_curves(draft, curves, 1)
    return curves, failures


def curves_of(run: RunFolder) -> list[Curve]:
    """Its scores, or its win rates in a game that has none. Nothing, until it is done."""
    if not (log := RunLog.finished(run)):
        return []
    if not (task := task_for(log.config.load_game(), 1)):
        return [curve.model_copy(update={"protocol": 1}) for curve in log.win_rates("")]
    return list(filter(None, [stored_score(log, task, run.path / SCORES)]))


def _config(template: Template, game: Game, out: Path, is_paced: bool) -> Config:
    """A task that has begun keeps its number of steps, so that its seeds are alike."""
    folder, is_scored = out / task_name(game), game.name in OURS
    game = load(game.name, version=0, num_players=game.num_players)
    keys = {"evaluation.against": [] if is_scored else [*RIVALS]}
    config, begun = template.at(game, keys, earlier_defaults(folder)), runs_under(folder)
    if is_paced and not begun:
        raise ValueError(
            f"{out} is of protocol 1, whose --cpu-seconds can no longer size a new task such as "
            f"{folder.name}: leave it out with --games, or choose another folder"
        )
    check_unedited(folder, config)
    steps = (stored_config(begun[0]) if is_paced else config).total_timesteps
    spaced = {k: max(steps // n, 1) for k, n in _POINTS.items() if k not in template.overrides}
    config = load_config(config, {"total_timesteps": steps, **spaced})
    if begun and recipe_of(stored_config(begun[0])) != recipe_of(config):
        raise ValueError(f"{begun[0].path} has another config: choose another folder")
    return config
