"""Training and scoring every run of a benchmark. It is a sweep whose settings are the tasks."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from pyramid_envs.evaluation.benchmark.tasks import VERSION, task_for
from pyramid_envs.evaluation.workspace import workspace
from pyramid_envs.io.checks import whole_number
from pyramid_envs.parallel.jobs import run_jobs
from pyramid_training.config.keys import Config
from pyramid_training.experiments.benchmark.pace import steps_in
from pyramid_training.experiments.benchmark.plan import Method, task_name, tasks_of
from pyramid_training.experiments.benchmark.scores import (
    SCORES,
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
    track_of,
)
from pyramid_training.experiments.sweeps.sweep_file import MAX_RUNS, Setting
from pyramid_training.runs.folder import RunFolder


class _ScoredRun(Run):
    def finish(self, log: RunLog) -> None:
        if task := task_for(log.config.load_game()):
            score_run(log, task, log.folder.path / SCORES)


class Benchmark:
    """Every task's config is checked as it is made."""

    def __init__(self, method: Method, games: Sequence[str], seeds: int) -> None:
        self.method = method
        self._games = {task_name(game): game for game in tasks_of(games)}
        self.configs = {name: method.at(game) for name, game in self._games.items()}
        self.seeds = range(whole_number("--seeds", seeds, 1, MAX_RUNS // len(self.configs)))

    def __str__(self) -> str:
        track = min(map(track_of, self.configs.values()))  # open, if any is
        return (
            f"{len(self.configs) * len(self.seeds)} runs on the {track} track of protocol "
            f"{VERSION}, at {', '.join(self.configs)}"
        )

    def run(
        self, out: Path, workers: int | None, ray: str | None, tell: Callable[[str], None]
    ) -> tuple[list[Curve], dict[str, str]]:
        """Do what is not yet done. Gives the folder's curves, and the cause of each failure."""
        method = self.method
        settings = {"protocol": VERSION, "config": Path(method.config).name}
        settings |= {"set": sorted(method.overrides), "cpu_seconds": method.cpu_seconds}
        with workspace(out, "benchmark", settings, ["summary.json"]) as ledger:
            tasks = [Setting(name, {}, c) for name, c in self._sized(out, workers, ray).items()]
            runs = [_ScoredRun(each, seed, out.resolve()) for seed in self.seeds for each in tasks]
            undone = [run for run in runs if not curves_of(RunFolder(run.folder), run.name)]
            failures = train_runs(undone, workers, ray, tell, "Benchmark")
            curves = finished_curves(out, out.resolve().name)
            with ledger.replacing(out / "summary.json") as draft:
                write_curves(draft, curves)
        return curves, failures

    def _sized(self, out: Path, workers: int | None, ray: str | None) -> dict[str, Config]:
        """A task that has begun keeps its number of steps, so that its seeds can be pooled."""
        configs, budget = dict(self.configs), self.method.cpu_seconds
        untried = []
        for name, game in self._games.items():
            if not (begun := runs_under(out / name)):
                untried.append(name)
                continue
            before = stored_config(begun[0])
            configs[name] = config = self.method.at(game, earlier_defaults(out / name))
            check_unedited(out / name, config)
            if budget:
                configs[name] = self.method.lasting(config, before.total_timesteps)
            if recipe_of(before) != recipe_of(configs[name]):
                raise ValueError(f"{begun[0].path} has another config: choose another folder")

        def size(index: int, steps: int) -> None:
            configs[untried[index]] = self.method.lasting(configs[untried[index]], steps)

        if budget:
            trials = [partial(steps_in, configs[name], budget) for name in untried]
            threads = max(config.threads for config in configs.values())
            run_jobs(trials, size, workers=workers, ray=ray, cores_each=threads, title="Pacing")
        return configs


def finished_curves(folder: Path, method: str) -> list[Curve]:
    """Of the runs so far in a benchmark's folder."""
    return [curve for run in runs_under(folder, "*/*") for curve in curves_of(run, method)]


def curves_of(run: RunFolder, method: str) -> list[Curve]:
    """Its scores, or its win rates in a game that has none. Nothing, until it is done."""
    if not (log := RunLog.finished(run)):
        return []
    if not task_for(log.config.load_game()):
        return list(log.win_rates(method))
    curve = stored_score(log, run.path / SCORES)
    return [curve.model_copy(update={"method": method})] if curve else []
