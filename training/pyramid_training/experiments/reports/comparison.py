"""Which methods can be aggregated, over which tasks, and what that shows."""

import itertools
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from pyramid_envs.evaluation.benchmark.tasks import TASKS
from pyramid_envs.kit.position import Array
from pyramid_training.experiments.reports import aggregates
from pyramid_training.experiments.sweeps.curves import Band, Panel

FEWEST_SEEDS, FEWEST_RUNS = 3, 5  # for an interval
TOO_FEW = "too few seeds to tell"

_AMPLE_SEEDS = 10
_ALIKE_BUDGETS = 1.5  # the largest ratio of CPU times that goes without remark
_PANELS = [Panel(task.game, None) for task in TASKS if task.aggregated]


class Figure(NamedTuple):
    value: Any  # a number, or an array of them
    interval: Array | None  # None with too few seeds


@dataclass(frozen=True)
class Entry:
    """One method, at all the tasks of a comparison."""

    bands: list[Band]

    @property
    def method(self) -> str:
        return self.bands[0].method

    @property
    def track(self) -> str:
        return min(curve.track for band in self.bands for curve in band.curves)  # open, if any is

    @property
    def cpu_seconds(self) -> float | None:
        """Of a run, on average."""
        clocks = [curve.cpu_seconds for band in self.bands for curve in band.curves]
        return fmean(clock[-1] for clock in clocks if clock) if all(clocks) else None

    @cached_property
    def scores(self) -> Array:
        """[seed, task], with as many seeds as every task has."""
        return np.array(list(zip(*(band.final for band in self.bands), strict=False)))

    @cached_property
    def iqm(self) -> Figure:
        return _figure(aggregates.interquartile_mean, self)

    def profile(self, thresholds: Array) -> Figure:
        return _figure(partial(aggregates.performance_profile, thresholds=thresholds), self)


class Comparison:
    """Over the aggregated tasks that all of `own` share. Other methods join if they have those."""

    def __init__(self, bands: Sequence[Band], own: Collection[str], shown: Collection[str]) -> None:
        found: dict[str, dict[Panel, Band]] = {}
        for band in bands:
            if band.panel.against is None:
                found.setdefault(band.method, {})[band.panel] = band
        self._found, self._shown = found, shown
        self.panels = [p for p in _PANELS if all(p in found[m] for m in found if m in own)]
        whole = (at for at in found.values() if self.panels and at.keys() >= {*self.panels})
        entries = (Entry([at[panel] for panel in self.panels]) for at in whole)
        self.entries = sorted(entries, key=lambda entry: -entry.iqm.value)

    @cached_property
    def improvements(self) -> dict[tuple[str, str], Figure]:
        """Of each method that has a line in the figures, on each with a lower IQM."""
        pairs = itertools.combinations((e for e in self.entries if e.method in self._shown), 2)
        return {
            (a.method, b.method): _figure(aggregates.chance_of_improvement, a, b) for a, b in pairs
        }

    def cautions(self) -> Iterator[str]:
        if not self.entries:
            if self._found:
                yield "Nothing is aggregated: the methods share none of the aggregated tasks."
            return
        if len(self.panels) < len(_PANELS):
            yield (
                f"The aggregates cover {len(self.panels)} of the protocol's {len(_PANELS)} tasks, "
                "so they cannot be compared with aggregates over all."
            )
        for method in sorted(self._found.keys() - {entry.method for entry in self.entries}):
            yield f"{method} lacks some of those tasks, and is not aggregated."
        for entry in self.entries:
            seeds = len(entry.scores)
            if any(len(band.curves) > seeds for band in entry.bands):
                yield f"{entry.method} has more seeds at some tasks; {seeds} of each are used."
        if few := [entry.method for entry in self.entries if entry.iqm.interval is None]:
            yield (
                f"There are {TOO_FEW} how good these are: {'; '.join(few)}. An interval needs "
                f"{FEWEST_SEEDS} seeds, and {FEWEST_RUNS} runs in all."
            )
        if any(e.iqm.interval is not None and len(e.scores) < _AMPLE_SEEDS for e in self.entries):
            yield f"With fewer than {_AMPLE_SEEDS} seeds, bootstrap intervals tend to be narrow."
        if len({entry.track for entry in self.entries}) > 1:
            yield "The methods are on different tracks: those on the open one had more to go on."
        budgets = [entry.cpu_seconds for entry in self.entries if entry.cpu_seconds]
        if budgets and max(budgets) > _ALIKE_BUDGETS * min(budgets):
            yield "The methods had unequal CPU time, so compare their curves as well as their ends."


def verdict(improvement: Figure) -> str:
    if improvement.interval is None:
        return TOO_FEW
    low, high = improvement.interval
    return "better" if low > 0.5 else "worse" if high < 0.5 else "cannot tell"


def _figure(statistic: Callable[..., Any], *entries: Entry) -> Figure:
    scores = [entry.scores for entry in entries]
    enough = all(len(each) >= FEWEST_SEEDS and each.size >= FEWEST_RUNS for each in scores)
    interval = aggregates.bootstrap_interval(statistic, *scores) if enough else None
    return Figure(statistic(*scores), interval)
