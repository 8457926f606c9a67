"""A tournament's cross-table as an SVG picture."""

from collections.abc import Iterator

import numpy as np

from pyramid_envs.engine.internals import definition_of
from pyramid_envs.evaluation.matches.results import Evaluation
from pyramid_envs.evaluation.svg import FAINT, INK, document, shortened, text
from pyramid_envs.evaluation.tournaments.standings import Standings
from pyramid_envs.kit.drawing.shapes import Box, rect

_WIDE, _HIGH, _MARGIN, _TITLE = 76, 46, 20, 76
_LETTER = 8.5  # room for an average letter of a name
_LONGEST_NAME = 60
_LEAST_WIDTH = 560
_RATING_WIDTH = 170
# Orange to blue by way of grey, which reads without colour vision too.
_SCALE = np.array([(222, 125, 40), (242, 242, 240), (52, 112, 186)])


def heat_map(standings: Standings) -> str:
    names = [rating.player for rating in standings.ratings]
    labels = [shortened(name, _LONGEST_NAME) for name in names]
    room = _LETTER * max(map(len, labels))
    left, top = _MARGIN + room + 10, _TITLE + 0.6 * room + 10
    right = left + _WIDE * len(names)
    width = max(right + max(_RATING_WIDTH, 0.82 * room) + _MARGIN, _LEAST_WIDTH)
    height = top + _HIGH * len(names) + _MARGIN
    parts = list(_heading(standings))
    for i, (rating, label) in enumerate(zip(standings.ratings, labels, strict=True)):
        x, y = left + _WIDE * (i + 0.4), top + _HIGH * i
        low, high = rating.interval
        parts += [
            text(left - 10, y + 28, label, anchor="end"),
            f'<g transform="rotate(-35 {x} {top - 8})">{text(x, top - 8, label)}</g>',
            text(right + 14, y + 21, f"rated {rating.rating:+z.0f}"),
            text(right + 14, y + 36, f"{low:+z.0f} to {high:+z.0f}", size=10, colour=FAINT),
        ]
        for j, other in enumerate(names):
            if i != j:
                parts += _cell(left + _WIDE * j, y, standings.cross_table[rating.player, other])
    return document(width, height, parts)


def _heading(standings: Standings) -> Iterator[str]:
    game, sample = standings.game, next(iter(standings.cross_table.values()))
    title = (
        f"{definition_of(game).title}, {game.num_players} players, {sample.games:,} games a match"
    )
    yield text(_MARGIN, 30, title, size=17)
    lines = (
        "The row's share of the wins, with the column's player in every other seat.",
        f"Blue is above an even share ({sample.baseline:.1%}), orange below. Intervals are 95%.",
    )
    for number, line in enumerate(lines):
        yield text(_MARGIN, 50 + 16 * number, line, size=12, colour=FAINT)


def _cell(x: float, y: float, result: Evaluation) -> Iterator[str]:
    shade = [round(np.interp(result.win_share, [0, result.baseline, 1], c)) for c in _SCALE.T]
    ink = "white" if shade[0] < 90 else INK
    low, high = result.share_interval
    yield rect(Box(x, y, _WIDE, _HIGH).inset(1), f"#{bytes(shade).hex()}", 0)
    yield text(x + _WIDE / 2, y + 21, f"{result.win_share:.1%}", 14, ink, "middle")
    yield text(x + _WIDE / 2, y + 36, f"{100 * low:.1f}-{100 * high:.1f}", 10, ink, "middle")
