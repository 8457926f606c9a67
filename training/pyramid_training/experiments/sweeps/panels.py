"""Learning curves in print: a panel for each table and measure, and a look for each method."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullFormatter

from pyramid_envs.evaluation.svg import shortened
from pyramid_envs.io.console import printable
from pyramid_envs.io.files import replacing
from pyramid_training.config.labels import labels_of
from pyramid_training.experiments.sweeps.curves import Axis, Band, Panel
from pyramid_training.runs.plots import picture

Looks = dict[str, dict[str, Any]]  # for each method, the keywords of its line

AXIS_NAMES = {
    "decisions": "decisions of all seats",
    "cpu_seconds": "CPU seconds",
    "steps": "the learner's own steps",
}
PAGE_WIDTH = 7  # inches, across both columns of a paper

_COUNTED_STEPS = "steps (decisions of all seats, branches included)"
_MOST_PANELS = 40
# Okabe and Ito's colours come first. With the markers, they read without colour vision, or colour.
_COLOURS = "0072b2 d55e00 009e73 cc79a7 e69f00 56b4e9 000000 882255 999933 777777".split()
_MARKERS = "os^Dv<>PX*"
_PRINT: Any = {
    "font.size": 7.5,
    "axes.titlesize": 7.5,
    "figure.labelsize": 8,
    "xtick.labelsize": 6.5,
    "ytick.labelsize": 6.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "0.9",
    "axes.axisbelow": True,
    "lines.linewidth": 1.2,
    "lines.markersize": 3,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
}


@contextmanager
def printed(files: Sequence[Path], width: float, height: float) -> Iterator[Figure]:
    """A figure to draw on, which is then saved in each file's format."""
    with rc_context(_PRINT), picture(files[0], width, height, dpi=200) as figure:
        yield figure
        for file in files[1:]:
            with replacing(file) as draft:
                figure.savefig(draft, dpi=200)


def leading_looks(bands: Sequence[Band]) -> Looks:
    """For as many methods as have a colour: those least far behind the best, panel by panel."""
    best: dict[Panel, float] = {}
    for band in bands:
        best[band.panel] = max(fmean(band.final), best.get(band.panel, -math.inf))
    behind: dict[str, list[float]] = {}
    for band in bands:
        behind.setdefault(band.method, []).append(best[band.panel] - fmean(band.final))
    leaders = sorted(behind, key=lambda method: fmean(behind[method]))[: len(_COLOURS)]
    styles = zip((m for m in behind if m in leaders), _COLOURS, _MARKERS, strict=False)
    return {method: {"color": f"#{colour}", "marker": mark} for method, colour, mark in styles}


def in_print(name: str, width: int = 44) -> str:
    """A user's name, on a few short lines."""
    return textwrap.fill(shortened(printable(name), 3 * width - 8), width)


def add_key(figure: Figure, looks: Looks, note: str = "", columns: int = 3) -> None:
    names = [f" {in_print(name, 36)}" for name in looks]  # matplotlib hides one that begins with _
    lines = [Line2D([], [], **look) for look in looks.values()]
    figure.legend(lines, names, loc="outside upper center", ncols=columns, title=note or None)


def key_height(looks: Looks, columns: int = 3) -> float:
    lines = max(in_print(name, 36).count("\n") + 1 for name in looks or [""])
    return 0.15 * lines * math.ceil(len(looks) / columns)


def draw_curves(files: Sequence[Path], bands: Sequence[Band], axis: Axis, looks: Looks) -> None:
    """`bands` are all scores, or all win rates."""
    every_panel = list(dict.fromkeys(band.panel for band in bands))
    panels, methods = every_panel[:_MOST_PANELS], {band.method for band in bands}
    looks = {method: look for method, look in looks.items() if method in methods}
    note = "Lines are means over seeds, and bands run from the worst seed to the best."
    if len(looks) < len(methods) or panels != every_panel:
        note += f"\nShown: {len(looks)} of {len(methods)} methods, "
        note += f"and {len(panels)} of {len(every_panel)} panels."
    # Panels come in pairs (two seats and the most, or two opponents), which share a column.
    rows = 1 if len(panels) < 4 else 2 * math.ceil(len(panels) / 10)
    columns = math.ceil(len(panels) / rows)
    height = 0.6 + rows * (1.55 if columns > 3 else 2.1)
    rivals = [panel.against for panel in panels if panel.against]
    with printed(files, PAGE_WIDTH, height + key_height(looks)) as figure:
        grid = figure.subplots(rows, columns, squeeze=False)
        places = list(grid.reshape(-1, min(rows, 2), columns).transpose(0, 2, 1).flat)
        for axes in places[len(panels) :]:
            axes.remove()
        for panel, axes in zip(panels, places, strict=False):
            for band in bands:
                if band.panel == panel and band.method in looks:
                    _draw_band(axes, band, axis, looks[band.method])
            _label(axes, panel, rivals, 110 // columns)
        are_steps = axis == "decisions" and all(band.curves[0].budget for band in bands)
        figure.supxlabel(_COUNTED_STEPS if are_steps else AXIS_NAMES[axis])
        figure.supylabel(
            "share of the wins" if rivals else "score (random play is 0, expert:0 is 1)"
        )
        add_key(figure, looks, note)


def _draw_band(axes: Axes, band: Band, axis: Axis, look: dict[str, Any]) -> None:
    x, values = band.along(axis).mean(axis=0), band.along("values")
    axes.fill_between(x, values.min(0), values.max(0), color=look["color"], alpha=0.2, linewidth=0)
    marked = slice(None, None, -(1 + len(x) // 12))  # a dozen or so, and always the last
    axes.plot(x, values.mean(0), markevery=marked, clip_on=False, **look)


def _label(axes: Axes, panel: Panel, rivals: list[str], width: int) -> None:
    title, _, setting = panel.title.partition(", ")
    if panel.against:
        setting += f", against {labels_of(rivals)[panel.against]}"
        axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:zg}%")
        axes.set_xlim(left=0)
        axes.xaxis.set_major_locator(MaxNLocator(width // 6, steps=[1, 2, 5]))
    else:  # a run is scored each time that its length doubles
        axes.set_xscale("log")
        low, high = axes.get_xlim()
        axes.set_xlim(left=min(low, high / 12))  # less than a decade would get crowded ticks
        axes.xaxis.set_major_locator(LogLocator(subs=(1,) if high / low > 100 else (1, 3)))
        axes.xaxis.set_minor_formatter(NullFormatter())
        for mark in (0, 1):
            axes.axhline(mark, color="0.45", linestyle=":", linewidth=0.8, zorder=1)
    axes.xaxis.set_major_formatter(lambda x, _: f"{x:g}" if x < 1 else EngFormatter(sep="")(x))
    axes.set_title(f"{in_print(title, width)}\n{in_print(setting, width)}")
