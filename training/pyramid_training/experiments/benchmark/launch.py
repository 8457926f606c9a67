"""`benchmark`: one learner at each task and seed, within one budget."""

import math
import os
import shutil
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

from pyramid_envs.engine.game import Game, canonical_name, load
from pyramid_envs.engine.internals import definition_of
from pyramid_envs.evaluation.benchmark.tasks import STEPS, TASKS, VERSION
from pyramid_envs.evaluation.workspace import read_settings, workspace, write_settings
from pyramid_envs.io.checks import one_of, short_repr, whole_number
from pyramid_envs.io.console import printable
from pyramid_envs.io.files import user_path
from pyramid_envs.parallel.installed import OUR_PACKAGES, is_users_file
from pyramid_envs.parallel.jobs import run_jobs
from pyramid_envs.user_code.fingerprints import changed
from pyramid_training.config.keys import Config
from pyramid_training.config.loading import ConfigSource, Overrides
from pyramid_training.experiments.benchmark import functions, protocol_1
from pyramid_training.experiments.benchmark.configs import ConfigEntrant, Template, task_name
from pyramid_training.experiments.benchmark.functions import FunctionEntrant, Learn
from pyramid_training.experiments.benchmark.scores import (
    MANIFEST,
    SCORES,
    SUMMARY,
    UNFINISHED,
    finished_curves,
    read_curves,
    write_curves,
)
from pyramid_training.experiments.sweeps.curves import TRACKS, Budget, Curve, widest_track
from pyramid_training.experiments.sweeps.run_log import digest_of, track_of
from pyramid_training.experiments.sweeps.sweep_file import MAX_RUNS

MAX_STEPS, MAX_CPU_SECONDS = 10**13, 10**7

_ANEW = "choose another folder"


def benchmark(
    learn: Learn | ConfigSource,
    out: str | os.PathLike[str],
    *,
    name: str | None = None,
    track: str | None = None,
    steps: int | None = None,
    cpu_seconds: float | None = None,
    seeds: int = 3,
    games: Sequence[str] | str | None = None,
    overrides: Overrides = (),
    workers: int | None = 1,
    ray: str | None = None,
    quiet: bool = False,
) -> Path:
    """Run a learner at each of the benchmark's tasks, within a budget, and score it as it goes.

    The benchmark counts the learner's steps and CPU time, with those of its child processes.
    Called again with the same folder, it does only the runs that are missing.

    Args:
        learn: A generator function `learn(game, seed)`, which plays through this package's envs,
            `Positions` or `State`, and yields its current bot at least a hundred times in a
            budget. Each `yield` gives back the share of the budget that remains, from 1 to 0.
            Or a training config, as for `train`.
        out: The folder for the results.
        name: What reports call the method. By default, the name of the folder.
        track: `"model-free"`, `"with-model"` or `"open"`. By default a function is on the open
            track, and a config on the narrowest that its keys allow.
        steps: The budget of each run, in decisions of all seats, branches included. With neither
            this nor `cpu_seconds`, it is the protocol's.
        cpu_seconds: A budget in CPU time. With both, a run ends at the first that it reaches.
        seeds: The number of runs at each task.
        games: Some of the five games, or your own. By default, the five.
        overrides: Changes to a config, as for `train`.
        workers: How many runs go at once, each in a process. With 1, they run in this process.
            None fills every core.
        ray: The address of a Ray cluster to run on.
        quiet: Whether to print nothing but warnings.

    Returns:
        The folder, which holds `summary.json`. `pyramid-envs report` takes it.

    Raises:
        ValueError: If an argument is wrong, or the folder holds another benchmark. An error of
            the learner's own passes through, and the runs that have finished are kept.

    Examples:
        >>> def learn(game, seed):
        ...     batch = pe.batch_env(game, 64, seed=seed)
        ...     batch.reset()
        ...     while True:
        ...         batch.step(batch.random_actions())
        ...         yield "random"
        >>> folder = benchmark(learn, "runs/idle", steps=10_000, seeds=1, games="snowman")
    """
    listed = [games] if isinstance(games, str) else games
    plan = Benchmark(learn, name, track, steps, cpu_seconds, seeds, listed, overrides)

    def tell(news: str) -> None:
        if not quiet:
            print(printable(news), file=sys.stderr)

    curves, failures = plan.run(folder := user_path(out), workers, ray, tell, goes_on=False)
    for note in plan.warnings(curves):
        print(printable(f"Warning: {note}"), file=sys.stderr)
    for run, cause in failures.items():
        raise ValueError(f"{run} failed: {cause}")
    return folder


class Benchmark:
    """All its arguments are checked as it is made, with the config of every task."""

    def __init__(
        self,
        learn: Learn | ConfigSource,
        name: str | None = None,
        track: str | None = None,
        steps: int | None = None,
        cpu_seconds: float | None = None,
        seeds: int = 3,
        games: Sequence[str] | None = None,
        overrides: Overrides = (),
    ) -> None:
        if not (name is None or (isinstance(name, str) and name.strip())):
            raise ValueError(f"name must be some text, not {short_repr(name)}")
        self._name, self._steps, self.budget = name, steps, _budget(steps, cpu_seconds)
        self._games = list(_games_of(games))
        self.seeds = range(whole_number("seeds", seeds, 1, MAX_RUNS // len(self._games)))
        self.track: Any = track if track is None else one_of("track", track, TRACKS)
        self._learn: Learn | Template
        if callable(learn):
            if overrides:
                raise ValueError(
                    "overrides (--set) change a config, and this learner is a function"
                )
            self._learn, self.track = learn, self.track or "open"
        elif isinstance(learn, str | os.PathLike | Mapping | Config):
            self._learn = Template(learn, overrides)
        else:
            cause = f"a function learn(game, seed) or a config, not {short_repr(learn)}"
            raise ValueError(f"the learner must be {cause}")

    def run(
        self,
        out: Path,
        workers: int | None,
        ray: str | None,
        tell: Callable[[str], None],
        goes_on: bool = True,
    ) -> tuple[list[Curve], dict[str, str]]:
        """Do what is not yet done. Gives the folder's curves, and the cause of each failure.

        Unless it `goes_on`, the first failure is raised.
        """
        stored = read_settings(out / MANIFEST) if (out / MANIFEST).exists() else {}
        if stored.get("protocol") == 1:
            return self._carry_on_protocol_1(out, workers, ray, tell)
        if not any(out.glob(f"*/seed_*/{SCORES}")):  # until then, the learner may be mended
            stored = {"name": stored.get("name")}
        entrants, settings = self._entrants(stored), self._settings()
        with workspace(out, "benchmark", settings, [SUMMARY]) as ledger:
            self._check_unedited(out, entrants, stored)
            self._note(out, settings, stored)
            runs = [
                _Run(each, seed, self.budget, self.track, out.resolve() / task, goes_on)
                for seed in self.seeds
                for task, each in entrants.items()
            ]
            tell(
                f"{len(runs)} run{'s' * (len(runs) > 1)} of {self.budget} on the {self.track} "
                f"track of protocol {VERSION}, at {', '.join(entrants)}"
            )
            try:
                failures = _do([run for run in runs if not run.is_done()], workers, ray, tell)
            finally:
                self._note(out, settings, read_settings(out / MANIFEST))
                with ledger.replacing(out / SUMMARY) as draft:
                    write_curves(draft, curves := finished_curves(out, out.resolve().name))
        return curves, failures

    def warnings(self, curves: Sequence[Curve]) -> Iterator[str]:
        if wider := [x for x in curves if x.budget and x.track != self.track]:
            used = ", ".join(sorted({use for curve in wider for use in curve.used}))
            track = widest_track(curve.track for curve in wider)
            advice = ' An env\'s opponents are our heuristic, unless you give opponents="random".'
            yield (
                f"The learner or its bot used {used}, so it is on the {track} track, and not "
                f"{self.track}.{advice * ('bots' in used)}"
            )
        runs = {(curve.panel.game, curve.seed): curve for curve in curves}.values()
        if missed := [curve.spent for curve in runs if not curve.is_on_budget]:
            yield (
                f"{len(missed)} of its runs missed the budget by over 5%, and ended at "
                f"{min(missed):.0%} to {max(missed):.0%} of it. A function must yield more often, "
                "and never end; a config needs fewer envs or a larger budget."
            )

    def _entrants(self, stored: Mapping[str, Any]) -> dict[str, ConfigEntrant | FunctionEntrant]:
        if not isinstance(learn := self._learn, Template):
            first = [*(stored.get("fingerprints") or ()), functions.fingerprint_of(learn)][0]
            self._digest = recipe = digest_of(first or functions.name_of(learn))
            return {task_name(game): FunctionEntrant(learn, game, recipe) for game in self._games}
        entrants = {task_name(game): learn.entrant(game) for game in self._games}
        needed = widest_track(track_of(each.config) for each in entrants.values())
        if self.track and widest_track([needed, self.track]) != self.track:
            raise ValueError(
                f"this config belongs on the {needed} track, not {self.track}: "
                "docs/benchmark.md lists the keys that each track allows"
            )
        self.track, self._digest = self.track or needed, learn.digest
        return {**entrants}

    def _settings(self) -> dict[str, Any]:
        """Those that may not change when it carries on."""
        learn = self._learn
        if isinstance(learn, Template):
            learner = {"config": learn.name, "set": {k: x.data for k, x in learn.overrides.items()}}
        else:
            learner = {"function": functions.name_of(learn)}
        return {"protocol": VERSION, **learner, "track": self.track, **self.budget.model_dump()}

    def _note(self, out: Path, settings: dict[str, Any], stored: Mapping[str, Any]) -> None:
        """A function may change its own globals, so each fingerprint that it takes on is kept."""
        settings = settings | {"name": self._name or stored.get("name")}
        settings["method_id"] = digest_of([self._digest, self.track])
        if not isinstance(self._learn, Template):
            known = [*(stored.get("fingerprints") or ()), functions.fingerprint_of(self._learn)]
            settings["fingerprints"] = list(dict.fromkeys(filter(None, known)))
        write_settings(out, "benchmark", settings)

    def _check_unedited(
        self, out: Path, entrants: Mapping[str, Any], stored: dict[str, Any]
    ) -> None:
        if not (done := sorted(out.glob(f"*/seed_*/{SCORES}"))):
            return
        if not isinstance(self._learn, Template):
            now = {"learner": functions.fingerprint_of(self._learn)}
            known = stored.get("fingerprints") or ()
            if known and all(changed({"learner": each}, now) for each in known):
                raise ValueError(f"{out} holds runs from before an edit of the function: {_ANEW}")
        elif stored.get("method_id") != digest_of([self._digest, self.track]):
            raise ValueError(f"{out} has another config: {_ANEW}")
        for file in done:
            if entrant := entrants.get(file.parents[1].name):
                curve = read_curves(file)[0]
                if edited := changed(curve.fingerprints, entrant.fingerprints):
                    cause = f"a change of the {' and the '.join(edited)}"
                    raise ValueError(f"{file.parent} is from before {cause}: {_ANEW}")
                if curve.recipe != entrant.recipe:
                    raise ValueError(f"{file.parent} has another config: {_ANEW}")

    def _carry_on_protocol_1(
        self, out: Path, workers: int | None, ray: str | None, tell: Callable[[str], None]
    ) -> tuple[list[Curve], dict[str, str]]:
        learn = self._learn
        if not isinstance(learn, Template) or self._steps or self.track or self._name:
            cause = "takes a config, and no steps, track or name"
            raise ValueError(f"{out} holds a benchmark of protocol 1, which {cause}: {_ANEW}")
        tell(f"{out} was begun under protocol 1, and carries on under it.")
        settings: dict[str, object] = {"config": learn.name, "cpu_seconds": self.budget.cpu_seconds}
        return protocol_1.carry_on(
            learn, settings, self._games, self.seeds, out, workers, ray, tell
        )


@dataclass(frozen=True)
class _Run:
    entrant: ConfigEntrant | FunctionEntrant
    seed: int
    budget: Budget
    track: Any
    task_folder: Path  # absolute, since a worker may be anywhere
    goes_on: bool

    @property
    def folder(self) -> Path:
        return self.task_folder / f"seed_{self.seed}"

    @property
    def name(self) -> str:
        return f"{self.task_folder.name}/{self.folder.name}"

    def is_done(self) -> bool:
        if self.folder.exists() and not (self.folder / SCORES).exists():
            raise ValueError(f"{self.folder} has lost its {SCORES}: to run it again, move it away")
        return self.folder.exists()

    def __call__(self) -> str | None:
        """Gives the cause of a failure. One that was cut short begins again, for a whole count."""
        if not self.task_folder.parent.is_dir():
            raise ValueError(
                f"a worker cannot see {self.task_folder.parent}: on Ray, --out must be on a disk "
                "that every node has at the same path"
            )
        draft = self.task_folder / f"{UNFINISHED}{self.folder.name}"
        try:
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(parents=True)
            write_curves(
                draft / SCORES, self.entrant.run(self.seed, self.budget, draft, self.track)
            )
            draft.rename(self.folder)
        except Exception as error:  # one task's failure is no reason to lose the others
            if not self.goes_on:
                error.add_note(f"This was the benchmark's run {self.name}.")
                raise
            return f"{type(error).__name__}: {error}{_users_line(error)}"
        return None


def _users_line(error: Exception) -> str:
    """The command line shows no traceback, so say where in the user's own code it arose."""
    frames = (x for x in traceback.extract_tb(error.__traceback__) if is_users_file(x.filename))
    theirs = [x for x in frames if OUR_PACKAGES.isdisjoint(Path(x.filename).parts)]
    return f" ({theirs[-1].filename}, line {theirs[-1].lineno})" if theirs else ""


def _do(
    runs: Sequence[_Run], workers: int | None, ray: str | None, tell: Callable[[str], None]
) -> dict[str, str]:
    failures: dict[str, str] = {}

    def note(index: int, failure: str | None) -> None:
        run = runs[index]
        if failure:
            failures[run.name] = failure
            return tell(f"{run.name} failed")
        curve = read_curves(run.folder / SCORES)[-1]
        value, seconds = curve.values[-1], (curve.cpu_seconds or [0])[-1]
        earned = f"won {value:.1%} against {curve.against}" if curve.against else None
        tell(
            f"{run.name} {earned or f'scores {value:z.2f}'}, after {curve.steps[-1]:,} steps and "
            f"{seconds:,.1f} CPU seconds"
        )

    threads = max((run.entrant.threads for run in runs), default=1)
    run_jobs(runs, note, workers=workers, ray=ray, cores_each=threads)
    return failures


def _budget(steps: Any, cpu_seconds: Any) -> Budget:
    if steps is not None:
        steps = int(steps) if isinstance(steps, float) and steps.is_integer() else steps
        steps = whole_number("steps", steps, 1, MAX_STEPS)
    if cpu_seconds is None:
        return Budget(steps=steps or STEPS)
    is_number = isinstance(cpu_seconds, Real) and not isinstance(cpu_seconds, bool)
    if not 0 < (cpu_seconds if is_number else math.nan) <= MAX_CPU_SECONDS:
        cause = f"above 0 and at most {MAX_CPU_SECONDS:,}, not {short_repr(cpu_seconds)}"
        raise ValueError(f"cpu_seconds must be {cause}")
    return Budget(steps=steps, cpu_seconds=float(cpu_seconds))


def _games_of(names: Sequence[str] | None) -> Iterator[Game]:
    """Each at its usual number of seats and at its most. With no names, the protocol's ten."""
    if not isinstance(names, list | tuple | None) or names == [] or names == ():
        raise ValueError(f"games must be one or more names, not {short_repr(names)}")
    for name in dict.fromkeys(map(canonical_name, names or [task.name for task in TASKS])):
        for seats in sorted({load(name).num_players, definition_of(load(name)).max_players}):
            yield load(name, num_players=seats)
