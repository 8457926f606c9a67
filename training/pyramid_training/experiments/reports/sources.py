"""Finding the finished runs in users' folders, and which method each belongs to."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from pyramid_envs.evaluation.benchmark.tasks import task_for
from pyramid_envs.evaluation.workspace import read_settings
from pyramid_envs.parallel.jobs import run_jobs
from pyramid_training.experiments.benchmark import protocol_1
from pyramid_training.experiments.benchmark.scores import (
    MANIFEST,
    SCORES,
    UNFINISHED,
    finished_curves,
    read_curves,
    score_run,
    stored_score,
)
from pyramid_training.experiments.sweeps.curves import Curve
from pyramid_training.experiments.sweeps.run_log import RunLog, digest_of, recipe_of, runs_under
from pyramid_training.experiments.sweeps.sweep_file import method_label
from pyramid_training.runs.folder import RunFolder


class Sources:
    """Each path is a run, a folder of runs, a sweep, a benchmark, or a benchmark's summary.json."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._ready: list[Curve] = []
        self._logs: list[tuple[str, RunLog]] = []
        self.unfinished: list[Path] = []
        loose: list[Path] = []
        for path, name in _named(paths).items():
            if path.is_file():
                self._ready += _from_summary(path, name)
            elif (path / MANIFEST).exists():
                self._add_benchmark(path, name)
            elif (path / "sweep.json").exists():
                self._add_sweep(path, name, alone=len(paths) == 1)
            elif RunFolder(path).config.exists():
                loose.append(path)
            elif runs := runs_under(path):
                loose += [run.path for run in runs]
            else:
                what = "is not a run, a sweep or a benchmark" if path.exists() else "does not exist"
                raise ValueError(f"{path} {what}")
        self._add_loose(loose)

    def curves(self) -> list[Curve]:
        """All that is known without playing a game."""
        return self._ready + [curve for name, log in self._logs for curve in log.win_rates(name)]

    def scores(self, cache: Path, workers: int | None) -> list[Curve]:
        """Of the other runs that are at one of the protocol's tasks. Their folders stay as is."""
        jobs, files = [], []
        for name, log in self._logs:
            if task := task_for(log.config.load_game()):
                if not stored_score(log, task, file := log.folder.path / SCORES):
                    cache.mkdir(exist_ok=True)
                    file = cache / f"{_digest(log.folder)}-{task.protocol}.json"
                    jobs += [] if file.exists() else [partial(score_run, log, task, file)]
                files.append((name, file))
        run_jobs(jobs, lambda *_: None, workers=workers, title="Scoring")
        return [read_curves(file)[0].model_copy(update={"method": name}) for name, file in files]

    def _add_benchmark(self, folder: Path, name: str) -> None:
        if read_settings(folder / MANIFEST).get("protocol") != 1:
            self._ready += finished_curves(folder, name)
            self.unfinished += sorted(folder.glob(f"*/{UNFINISHED}*"))
            return
        for run in runs_under(folder, "*/*"):
            curves = protocol_1.curves_of(run)
            self._ready += [curve.model_copy(update={"method": name}) for curve in curves]
            self.unfinished += [] if curves else [run.path]

    def _add_sweep(self, folder: Path, name: str, alone: bool) -> None:
        settings = read_settings(folder / "sweep.json").get("settings")
        if not isinstance(settings, dict) or not all(type(x) is dict for x in settings.values()):
            raise ValueError(f"cannot read {folder / 'sweep.json'}: it holds no settings")
        for setting, values in settings.items():
            label = method_label(values)
            method = label if alone and label else ": ".join(filter(None, [name, label]))
            self._logs += [(method, log) for log in self._finished(runs_under(folder / setting))]

    def _add_loose(self, paths: Sequence[Path]) -> None:
        """Runs that differ only in their seed or their task are one method."""
        names, alike = _named(paths), dict[str, list[RunLog]]()
        for log in self._finished(list(map(RunFolder, paths))):
            alike.setdefault(recipe_of(log.config), []).append(log)
        for first, *others in alike.values():
            method = names[first.folder.path] + f" and {len(others)} more" * bool(others)
            self._logs += [(method, log) for log in (first, *others)]

    def _finished(self, runs: Sequence[RunFolder]) -> Iterator[RunLog]:
        for run in runs:
            if log := RunLog.finished(run):
                yield log
            else:
                self.unfinished.append(run.path)


def _named(paths: Sequence[Path]) -> dict[Path, str]:
    """Each by as much of its end as tells it from the others."""
    parts = [path.resolve().parts for path in paths]
    names = {}
    for path, own in zip(paths, parts, strict=True):
        if parts.count(own) > 1:
            raise ValueError(f"{path} is given twice")
        ends = (own[-length:] for length in range(1, len(own) + 1))
        alone = (end for end in ends if sum(other[-len(end) :] == end for other in parts) == 1)
        names[path] = "/".join(next(alone))
    return names


def _from_summary(file: Path, name: str) -> list[Curve]:
    """Protocol 1 kept no `method_id`, so there a method is the configs that it has in one file."""
    curves, recipes = read_curves(file), dict[str, set[str]]()
    for curve in curves:
        recipes.setdefault(curve.method, set()).add(curve.recipe)
    ids = {method: digest_of(sorted(found)) for method, found in recipes.items()}
    return [
        c.model_copy(update={"method": c.method or name, "method_id": c.method_id or ids[c.method]})
        for c in curves
    ]


def _digest(run: RunFolder) -> str:
    files = run.final_policy, run.progress, run.config
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]
