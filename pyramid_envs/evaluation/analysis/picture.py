"""Analyses side by side as an SVG picture: a panel for each question, a colour for each setting."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from pyramid_envs.evaluation.analysis import figures
from pyramid_envs.evaluation.analysis.figures import Row
from pyramid_envs.evaluation.analysis.measuring import Analysis
from pyramid_envs.evaluation.svg import FAINT, INK, document, shortened, text
from pyramid_envs.kit.drawing.shapes import Box, line, rect

_COLOURS = "#3470ba", "#de7d28"
_GRID = "#dfe2e7"
_MARGIN, _PANEL, _LABELS, _BARS, _BAR = 24, 500, 186, 240, 13
_HEADING, _AXIS, _GAP = 26, 34, 22
_HISTOGRAM, _BINS = 130, 40
_COLUMNS = (
    (figures.SEATS, figures.LADDER, figures.REPLAYS),
    (figures.LENGTHS, figures.CHOICES, figures.ACTIONS),
)


def picture(title: str, names: Sequence[str], analyses: Sequence[Analysis]) -> str:
    """`names` tell the settings apart."""
    rows, bottoms = figures.side_by_side(analyses), []
    parts = [text(_MARGIN, 34, shortened(title, 100), 18), *_key(names)]
    for column, questions in enumerate(_COLUMNS):
        x, y = _MARGIN + column * _PANEL, 96.0
        for question in questions:
            if question == figures.LENGTHS:
                height, panel = _HISTOGRAM + 12, _histogram(analyses)
            else:
                height = len(rows[question]) * _row_height(len(analyses))
                panel = _bars(rows[question], height)
            parts += [f'<g transform="translate({x} {y})">', text(0, 0, question, 15)]
            parts += [*panel, "</g>"]
            y += _HEADING + height + _AXIS
        bottoms.append(y)
    return document(_MARGIN + 2 * _PANEL, max(bottoms) - _GAP, parts)


def _key(names: Sequence[str]) -> Iterator[str]:
    x = _MARGIN
    for name, colour in zip(names, _COLOURS, strict=False) if len(names) > 1 else ():
        yield rect(Box(x, 48, 12, 12), colour, 0)
        yield text(x + 18, 59, name := shortened(name, 44), 13)
        x += 44 + 7 * len(name)
    yield text(x, 59, "Whiskers are 95% intervals.", 13, FAINT)


def _row_height(settings: int) -> int:
    return settings * _BAR + 9


def _bars(rows: Sequence[Row], height: float) -> Iterator[str]:
    """Shares, on an axis that ends at the first quarter that holds them all."""
    highest = max((x.interval[1] for row in rows for x in row.estimates if x), default=1)
    end, top = math.ceil(4 * highest) / 4, _HEADING / 2
    for share in np.linspace(0, end, 6):
        x = _LABELS + _BARS * share / end
        yield line([(x, top), (x, top + height)], _GRID, 1)
        yield text(x, top + height + 14, f"{share:.0%}", 11, FAINT, "middle")
    for row in rows:
        pitch = _row_height(len(row.estimates))
        yield text(_LABELS - 8, top + pitch / 2 + 4, shortened(row.label, 28), 12, anchor="end")
        for place, found in enumerate(row.estimates):
            y = top + 5 + place * _BAR
            if found:
                value, low, high = (_BARS * x / end for x in (found.value, *found.interval))
                yield rect(Box(_LABELS, y, value, _BAR - 2), _COLOURS[place], 0)
                yield line([(_LABELS + low, y + 5.5), (_LABELS + high, y + 5.5)], INK, 1)
                yield text(_LABELS + high + 5, y + 10, f"{found.value:.1%}", 11)
            else:
                yield text(_LABELS + 5, y + 10, "does not arise", 11, FAINT)
        top += pitch


def _histogram(analyses: Sequence[Analysis]) -> Iterator[str]:
    """The last bin holds all that are longer, so that a few long games do not squeeze the rest."""
    longest = 1.3 * max(found.length_percentiles[95].value for found in analyses)
    width = max(1, math.ceil(longest / _BINS))
    bins = math.floor(longest / width) + 1
    shares = [_binned(found, width, bins) for found in analyses]
    left, floor, step = 44, _HEADING / 2 + _HISTOGRAM + 12, (_LABELS + _BARS - 44) / bins
    peak = math.ceil(50 * max(map(max, shares))) / 50
    for share in (0, peak / 2, peak):
        y = floor - _HISTOGRAM * share / peak
        yield line([(left, y), (left + step * bins, y)], _GRID, 1)
        yield text(left - 6, y + 4, f"{share:.0%}", 11, FAINT, "end")
    for place, heights in enumerate(_HISTOGRAM * np.array(shares) / peak):
        wide = step * 0.9 / len(shares)
        for number, high in enumerate(heights):
            x = left + number * step + place * wide
            yield rect(Box(x, floor - high, wide, high), _COLOURS[place], 0)
    for number in range(bins - 1, -1, -math.ceil(bins / 7)):
        label = f"{number * width:,}{'+' * (number == bins - 1)}"
        yield text(left + (number + 0.45) * step, floor + 14, label, 11, FAINT, "middle")


def _binned(found: Analysis, width: int, bins: int) -> list[float]:
    places = np.minimum(np.array([*found.length_counts]) // width, bins - 1)
    return (np.bincount(places, [*found.length_counts.values()], bins) / found.games).tolist()
