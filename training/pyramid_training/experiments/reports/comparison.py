"""Which methods can be aggregated, over which tasks, and what that shows."""

import itertools
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple, get_args

import numpy as np

from pyramid_envs.evaluation.benchmark.tasks import PROTOCOLS
from pyramid_envs.evaluation.matches.statistics import Interval
from pyramid_envs.kit.position import Array
from pyramid_training.experiments.reports import aggregates
from pyramid_training.experiments.sweeps.curves import (
    TOLERANCE,
    Band,
    Budget,
    Curve,
    Panel,
    Track,
    widest_track,
)

FEWEST_SEEDS, FEWEST_RUNS = 3, 24  # for an interval
TOO_FEW = "too few seeds to tell"

_ALIKE_TIMES = 1.5  # the largest ratio of CPU times that goes without remark


class Figure(NamedTuple):
    value: float
    interval: Interval | None  # None with too few seeds


@dataclass(frozen=True)
class Entry:
    """One method, at all the tasks of a comparison."""

    bands: list[Band]

    @property
    def method(self) -> str:
        return self.bands[0].method

    @property
    def curves(self) -> list[Curve]:
        return [curve for band in self.bands for curve in band.curves]

    @property
    def track(self) -> Track:
        return widest_track(curve.track for curve in self.curves)

    @property
    def budget(self) -> Budget | None:
        return self.curves[0].budget

    @property
    def configs(self) -> str:
        """How many it has, with all defaults filled in."""
        recipes = {(curve.game, curve.recipe) for curve in self.curves}
        if len({recipe for _, recipe in recipes}) == 1:
            return "one"
        return "per game" if len(dict(recipes)) == len(recipes) else "per task"

    @property
    def cpu_seconds(self) -> float | None:
        """Of a run, on average."""
        clocks = [curve.cpu_seconds for curve in self.curves]
        return fmean(clock[-1] for clock in clocks if clock) if all(clocks) else None

    @cached_property
    def scores(self) -> Array:
        """[seed, task], with as many seeds as every task has."""
        return np.array(list(zip(*(band.final for band in self.bands), strict=False)))

    @cached_property
    def errors(self) -> Array:
        """For each task, the standard error that the scoring games leave in a score."""
        widths = [np.ptp([x.interval for x in band.curves], axis=1).mean() for band in self.bands]
        return np.array(widths) / (2 * aggregates.Z)

    @property
    def has_enough_seeds(self) -> bool:
        return len(self.scores) >= FEWEST_SEEDS and self.scores.size >= FEWEST_RUNS

    @cached_property
    def iqm(self) -> Figure:
        return self._figure(aggregates.interquartile_mean)

    @cached_property
    def mean(self) -> Figure:
        return self._figure(aggregates.mean)

    def is_comparable_to(self, other: "Entry") -> bool:
        """Runs without a budget, such as a sweep's, are the user's own to compare."""
        return self.budget == other.budget and (not self.budget or self.track == other.track)

    def improvement_on(self, other: "Entry") -> Figure:
        chance = float(aggregates.chance_of_improvement(self.scores, other.scores))
        if not (self.has_enough_seeds and other.has_enough_seeds):
            return Figure(chance, None)
        both = self.scores, self.errors, other.scores, other.errors
        return Figure(chance, aggregates.improvement_interval(*both))

    def _figure(self, statistic: Callable[[Array], Array]) -> Figure:
        value = float(statistic(self.scores))
        if not self.has_enough_seeds:
            return Figure(value, None)
        return Figure(value, aggregates.score_interval(statistic, self.scores, self.errors))


class Comparison:
    """Over the aggregated tasks that all of `own` share. Other methods join if they have those."""

    def __init__(
        self, bands: Sequence[Band], own: Collection[str], shown: Collection[str], protocol: int
    ) -> None:
        found: dict[str, dict[Panel, Band]] = {}
        for band in bands:
            if band.panel.against is None:
                found.setdefault(band.method, {})[band.panel] = band
        self._found, self._shown = found, shown
        self._every = [Panel(task.game, None) for task in PROTOCOLS[protocol] if task.aggregated]
        self.panels = [p for p in self._every if all(p in found[m] for m in found if m in own)]
        whole = (at for at in found.values() if self.panels and at.keys() >= {*self.panels})
        self._whole = [Entry([at[panel] for panel in self.panels]) for at in whole]
        fair = (x for x in self._whole if max(c.spent for c in x.curves) <= 1 + TOLERANCE + 1e-9)
        self.entries = sorted(fair, key=lambda x: (get_args(Track).index(x.track), -x.iqm.value))

    @cached_property
    def improvements(self) -> dict[tuple[str, str], Figure]:
        """Of each method that has a line in the figures, on each like one with a lower IQM."""
        shown = (entry for entry in self.entries if entry.method in self._shown)
        pairs = itertools.combinations(sorted(shown, key=lambda entry: -entry.iqm.value), 2)
        return {
            (a.method, b.method): a.improvement_on(b) for a, b in pairs if a.is_comparable_to(b)
        }

    def cautions(self) -> Iterator[str]:
        for entry in self._whole:
            if missed := [curve.spent for curve in entry.curves if not curve.is_on_budget]:
                yield (
                    f"{entry.method} missed its budget in {len(missed)} of {len(entry.curves)} "
                    f"runs, which spent {min(missed):.0%} to {max(missed):.0%} of it."
                    + " So it is not aggregated."
                    * (entry not in self.entries)
                )
        if self._found and not self._whole:
            yield "Nothing is aggregated: the methods share none of the aggregated tasks."
        if not self.entries:
            return
        if len(self.panels) < len(self._every):
            yield (
                f"The aggregates cover {len(self.panels)} of the protocol's {len(self._every)} "
                "tasks without Snowman, so they cannot be compared with aggregates over all."
            )
        for method in sorted(self._found.keys() - {entry.method for entry in self._whole}):
            yield f"{method} lacks some of those tasks, and is not aggregated."
        for entry in self.entries:
            seeds = len(entry.scores)
            if any(len(band.curves) > seeds for band in entry.bands):
                yield f"{entry.method} has more seeds at some tasks; {seeds} of each are used."
        if few := [entry.method for entry in self.entries if not entry.has_enough_seeds]:
            yield (
                f"There are {TOO_FEW} how good these are: {'; '.join(few)}. An interval needs "
                f"{FEWEST_SEEDS} seeds, and {FEWEST_RUNS} runs in all."
            )
        yield from self._on_unlike_methods()

    def _on_unlike_methods(self) -> Iterator[str]:
        if len({entry.track for entry in self.entries}) > 1:
            yield "The methods are on different tracks: those on a wider one had more to go on."
        if len({entry.budget for entry in self.entries}) > 1:
            yield "The methods had different budgets, and are compared only within each."
        free = [entry for entry in self.entries if not entry.budget]
        times = [entry.cpu_seconds for entry in free if entry.cpu_seconds]
        if times and max(times) > _ALIKE_TIMES * min(times):
            yield "The methods had unequal CPU time, so compare their curves as well as their ends."
        if len(free) < len(self.entries) and any(x.track != "model-free" for x in free):
            yield "Runs without a budget did not count the decisions that they looked ahead at."


def verdict(improvement: Figure) -> str:
    if improvement.interval is None:
        return TOO_FEW
    low, high = improvement.interval
    return "better" if low > 0.5 else "worse" if high < 0.5 else "cannot tell"
