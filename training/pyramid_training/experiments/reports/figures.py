"""The pictures of a comparison."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from pyramid_training.experiments.reports.aggregates import performance_profile
from pyramid_training.experiments.reports.comparison import Comparison, Figure
from pyramid_training.experiments.sweeps.panels import (
    PAGE_WIDTH,
    Looks,
    add_key,
    in_print,
    key_height,
    printed,
)

_WIDTH = 5  # inches
_THRESHOLDS = 201


def draw_iqm(files: Sequence[Path], comparison: Comparison, looks: Looks) -> None:
    entries = [entry for entry in comparison.entries if entry.method in looks]
    has_budgets = len({entry.budget for entry in entries}) > 1
    names = [
        f"{in_print(x.method)}\n{x.track}" + f", {x.budget or 'no budget'}" * has_budgets
        for x in entries
    ]
    iqms, means = (
        [(name, getattr(x, key), looks[x.method]) for name, x in zip(names, entries, strict=True)]
        for key in ("iqm", "mean")
    )
    with printed(files, PAGE_WIDTH, _height(iqms)) as figure:
        left, right = figure.subplots(1, 2, sharey=True)
        for axes, rows, name in ((left, iqms, "interquartile mean"), (right, means, "mean")):
            _draw_rows(axes, rows, marks=(0, 1))
            axes.set_xlabel(_labelled(f"{name} score", rows))


def draw_improvements(files: Sequence[Path], comparison: Comparison, looks: Looks) -> None:
    rows = [
        (f"X: {in_print(x)}\nY: {in_print(y)}", chance, looks[x])
        for (x, y), chance in comparison.improvements.items()
    ]
    with printed(files, _WIDTH, _height(rows)) as figure:
        _draw_rows(axes := figure.subplots(), rows, marks=(0.5,))
        axes.set(xlabel=_labelled("P(X > Y)", rows), xlim=(-0.03, 1.03))


def draw_profiles(files: Sequence[Path], comparison: Comparison, looks: Looks) -> None:
    entries = [entry for entry in comparison.entries if entry.method in looks]
    looks = {entry.method: looks[entry.method] for entry in entries}
    scores = np.concatenate([[0, 1], *(entry.scores.ravel() for entry in entries)])
    thresholds = np.linspace(scores.min() - 0.05, scores.max() + 0.05, _THRESHOLDS)
    with printed(files, _WIDTH, 2.6 + key_height(looks, 2)) as figure:
        axes = figure.subplots()
        for place, entry in enumerate(entries):
            shares = performance_profile(entry.scores, thresholds)
            axes.plot(thresholds, shares, markevery=(2 * place, 20), **looks[entry.method])
        axes.set(xlabel="score", ylabel="share of runs above it")
        axes.margins(x=0)
        add_key(figure, looks, columns=2)


def _labelled(measure: str, rows: Sequence[tuple[str, Figure, Any]]) -> str:
    return measure + ", with 95% interval" * any(figure.interval for _, figure, _ in rows)


def _height(rows: Sequence[tuple[str, Figure, Any]]) -> float:
    return 0.6 + len(rows) * (0.12 + 0.12 * max(name.count("\n") + 1 for name, _, _ in rows))


def _draw_rows(axes: Axes, rows: Sequence[tuple[str, Figure, Any]], marks: Sequence[float]) -> None:
    for place, (_, (value, interval), look) in enumerate(rows):
        axes.plot(value, place, markersize=4.5, **look)
        if interval is not None:
            axes.hlines(place, *interval, color=look["color"], alpha=0.35, linewidth=7)
    for mark in marks:
        axes.axvline(mark, color="0.45", linestyle=":", linewidth=0.8)
    axes.set_yticks(range(len(rows)), [name for name, _, _ in rows], fontsize=7.5)
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.grid(False, axis="y")
