"""A report's tables, in Markdown and in LaTeX. Every cell is text, whatever is in it."""

import math
import re
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from pyramid_envs.io.console import printable
from pyramid_training.experiments.reports.comparison import Comparison, Figure, verdict
from pyramid_training.experiments.sweeps.curves import Band

_METHODS_ACROSS = 4  # more would not fit a page
_SHORT_CELL = 22
_IN_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after a row's end, these two would be read as its arguments
    "*": "{*}",
}
_MARKDOWN_SIGNS = re.compile(r"[\\`*\[\]|~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


class Table(NamedTuple):
    title: str
    caption: str
    rows: list[list[str]]  # the heading first
    names: int = 1  # columns of text, before the figures

    def markdown(self) -> str:
        head, *body = (list(map(markdown_text, row)) for row in self.rows)
        rule = ["---" if column < self.names else "--:" for column in range(len(head))]
        lines = "".join(f"| {' | '.join(row)} |\n" for row in (head, rule, *body))
        return f"## {self.title}\n\n{markdown_text(self.caption)}\n\n{lines}"

    def latex(self) -> str:
        head, *body = (" & ".join(map(latex_text, row)) + r" \\" for row in self.rows)
        lines = (
            r"\begin{table*}",
            r"\centering\footnotesize",
            rf"\caption{{{latex_text(self.caption)}}}\smallskip",
            rf"\begin{{tabularx}}{{\linewidth}}{{{''.join(self._latex_columns())}}}",
            *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
            r"\end{tabularx}",
            r"\end{table*}",
        )
        return "\n".join(lines) + "\n"

    def _latex_columns(self) -> Iterator[str]:
        """The first, and those with long cells, share the room that is left, and wrap."""
        for number, cells in enumerate(zip(*self.rows, strict=True)):
            plain, ragged = ("l", "right") if number < self.names else ("r", "left")
            wraps = number == 0 or max(map(len, cells)) > _SHORT_CELL
            yield rf">{{\ragged{ragged}\arraybackslash}}X" if wraps else plain


def markdown_text(text: str) -> str:
    harmless = printable(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", harmless)


def latex_text(text: str) -> str:
    return printable(text).translate(str.maketrans(_IN_LATEX))


def aggregate_tables(comparison: Comparison) -> Iterator[Table]:
    over = (
        f"over {len(comparison.panels)} of the benchmark's tasks (Snowman's are never aggregated)"
    )
    intervals = "In brackets are 95% intervals, for the seeds and the scoring games together."
    for budget in dict.fromkeys(entry.budget for entry in comparison.entries):
        rows = [
            [
                *(x.method, x.track, x.configs, str(len(x.scores)), _seconds(x.cpu_seconds)),
                *map(_with_interval, (x.iqm, x.mean)),
            ]
            for x in comparison.entries
            if x.budget == budget
        ]
        after = f"after {budget}" if budget else "of runs that had no common budget"
        yield Table(
            f"Aggregate score {after}",
            f"The interquartile mean (IQM) and the mean of the scores {after}, {over}. {intervals}",
            [["method", "track", "configs", "seeds", "CPU seconds a run", "IQM", "mean"], *rows],
            names=3,
        )
    rows = [[*pair, _with_interval(x), verdict(x)] for pair, x in comparison.improvements.items()]
    if rows:
        yield Table(
            "Probability of improvement",
            f"The chance that a run of X scores above a run of Y, {over}. {intervals}",
            [["X", "Y", "P(X > Y)", "X is"], *rows],
            names=2,
        )


def final_tables(bands: Sequence[Band]) -> Iterator[Table]:
    """Of scores alone, or of win rates alone."""
    scores = bands[0].panel.against is None
    cells = {(band.panel, band.method): _spread(band) for band in bands}
    methods = list(dict.fromkeys(band.method for band in bands))
    what = "score, where random play is 0 and expert:0 is 1" if scores else "win rate"
    for first in range(0, len(methods), _METHODS_ACROSS):
        some = methods[first : first + _METHODS_ACROSS]
        rows = [
            [
                panel.title,
                *filter(None, [panel.against]),
                *(cells.get((panel, m), "") for m in some),
            ]
            for panel in dict.fromkeys(band.panel for band in bands if band.method in some)
        ]
        yield Table(
            ("Scores" if scores else "Win rates") + ", continued" * (first > 0),
            f"The final {what}: the mean of n seeds, and the span of their 95% intervals.",
            [["task", *["against"] * (not scores), *some], *rows],
            names=1 if scores else 2,
        )


def _spread(band: Band) -> str:
    form, ends = "z.2f" if band.panel.against is None else ".1%", [x.interval for x in band.curves]
    low, high = min(low for low, _ in ends), max(high for _, high in ends)
    return f"{fmean(band.final):{form}} ({low:{form}} to {high:{form}}), n={len(ends)}"


def _with_interval(figure: Figure) -> str:
    """Its ends are rounded outwards."""
    if figure.interval is None:
        return f"{figure.value:z.2f}"
    low, high = (round(100 * end, 6) for end in figure.interval)
    return f"{figure.value:z.2f} ({math.floor(low) / 100:z.2f} to {math.ceil(high) / 100:z.2f})"


def _seconds(seconds: float | None) -> str:
    return "" if seconds is None else f"{seconds:,.{int(seconds < 10)}f}"
