"""The mean and spread of each setting's win rate over its seeds: as data, and as a picture."""

import math
import statistics
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from pyramid_envs.arena.reports import as_csv, as_json
from pyramid_envs.support.console import printable
from pyramid_envs.support.files import write_file
from pyramid_training.runs.display import label
from pyramid_training.runs.folder import RunFolder
from pyramid_training.runs.metrics import STEPS, read_progress
from pyramid_training.runs.plots import against_steps, picture
from pyramid_training.sweeps.sweep_file import Setting

_MOST_CURVES = 10  # as many as have a colour of their own


@dataclass(frozen=True)
class Spread:
    """One setting against one opponent. `curves` has a win rate for each seed and each step."""

    setting: Setting
    against: str
    seeds: list[int]
    steps: list[float]
    curves: list[list[float]]

    @property
    def final(self) -> list[float]:
        return [curve[-1] for curve in self.curves]

    @property
    def mean(self) -> float:
        return statistics.fmean(self.final)

    @property
    def deviation(self) -> float | None:
        """The sample standard deviation over seeds, if there are two or more."""
        return statistics.stdev(self.final) if len(self.seeds) > 1 else None

    def row(self) -> dict[str, Any]:
        return {
            "setting": self.setting.name,
            **self.setting.values,
            "against": self.against,
            "steps": int(self.steps[-1]),
            "seeds": self.seeds,
            "win_rates": self.final,
            "mean": self.mean,
            "std": self.deviation,
            "min": min(self.final),
            "max": max(self.final),
        }


def spreads_of(setting: Setting, runs: Mapping[int, Path]) -> Iterator[Spread]:
    """`runs` has the folder of each seed that finished."""
    logs = [read_progress(RunFolder(folder).progress) for folder in runs.values()]
    for against in setting.config.evaluation.against if logs else ():
        rates = [_measured(log, f"eval/{against}/win_rate") for log in logs]
        steps = [step for step in rates[0] if all(step in others for others in rates)]
        yield Spread(setting, against, list(runs), steps, [[r[s] for s in steps] for r in rates])


def publish(spreads: Sequence[Spread], failures: Mapping[str, str], out: Path) -> None:
    rows = [spread.row() for spread in spreads]
    content = {"results": rows, "failed": dict(sorted(failures.items()))}
    write_file(out / "summary.json", as_json("sweep", content))
    write_file(out / "summary.csv", as_csv(rows))
    _plot(spreads, out / "sweep.png")


def _measured(log: Mapping[str, list[float]], metric: str) -> dict[float, float]:
    return {
        s: rate for s, rate in zip(log[STEPS], log[metric], strict=True) if not math.isnan(rate)
    }


def _plot(spreads: Sequence[Spread], path: Path) -> None:
    """A panel for each opponent, in which a setting keeps its colour."""
    rivals = list(dict.fromkeys(spread.against for spread in spreads))
    names = _leading_settings(spreads)
    key = "Lines are means over seeds; bands run from the worst seed to the best."
    if len(names) < len({spread.setting.name for spread in spreads}):
        key += f" The best {len(names)} settings are shown."
    with picture(path, 8, 0.6 + 2.8 * len(rivals) + 0.25 * len(names)) as figure:
        panels = dict(zip(rivals, figure.subplots(len(rivals), squeeze=False).flat, strict=True))
        lines = {}
        for spread in spreads:
            if (name := spread.setting.name) in names:
                lines[name] = _draw(panels[spread.against], spread, f"C{names.index(name)}")
        for rival, axes in panels.items():
            against_steps(axes, f"against {printable(label(rival, rivals))}")
            axes.set_ylabel("games won")
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        figure.legend(handles=list(lines.values()), loc="outside lower center", title=key)


def _leading_settings(spreads: Sequence[Spread]) -> list[str]:
    means: dict[str, list[float]] = {}
    for spread in spreads:
        means.setdefault(spread.setting.name, []).append(spread.mean)
    best = sorted(means, key=lambda name: -statistics.fmean(means[name]))[:_MOST_CURVES]
    return [name for name in means if name in best]


def _draw(axes: Axes, spread: Spread, colour: str) -> Line2D:
    curves = np.array(spread.curves)
    name = textwrap.fill(printable(f"{spread.setting.name}: {spread.setting.label}"), 85)
    axes.fill_between(spread.steps, curves.min(0), curves.max(0), color=colour, alpha=0.2, lw=0)
    return axes.plot(spread.steps, curves.mean(0), marker=".", color=colour, label=name)[0]
