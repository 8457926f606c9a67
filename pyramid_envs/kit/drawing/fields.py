"""The text and the picture of a game that has none of its own: the fields of its position."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from pyramid_envs.kit.drawing.boards import Board, Region, regions_of
from pyramid_envs.kit.drawing.grids import Grid, painted, word
from pyramid_envs.kit.drawing.layout import board
from pyramid_envs.kit.drawing.palette import PAPER
from pyramid_envs.kit.drawing.picture import Card, Picture
from pyramid_envs.kit.drawing.scene import Scene
from pyramid_envs.kit.drawing.shapes import Box
from pyramid_envs.kit.position import Header, fields


class FieldView:
    """Every number is shown as it is, unless a `Board` says that it is a piece or an empty cell."""

    def __init__(self, position: type[Header], boards: Sequence[Board], actions: int) -> None:
        own = {name: f for name, f in fields(position).items() if name not in fields(Header)}
        self._boards = {each.field: each for each in boards}
        self._by_seat = [name for name in own if own[name].per_seat]
        self._shared = [name for name in {**self._boards, **own} if name not in self._by_seat]
        self._clicks: list[list[Region]] = [
            [region for b in boards for region in regions_of(b, own[b.field].shape, action)]
            for action in range(actions)
        ]

    def spots(self, action: int) -> tuple[str, ...]:
        return tuple(region.name for region in self._clicks[action])

    def describe(self, s: Any) -> str:
        lines = [line for grid in self._grids(self._shared, s, s) for line in grid.lines()]
        seats = range(s["num_players"])
        for name in self._by_seat:
            if s[name].ndim == 1:
                each = (f"p{seat} {word(s[name][seat])}" for seat in seats)
                lines.append(f"{_label(name)}: {', '.join(each)}")
                continue
            for seat in seats:
                for grid in self._grids([name], s, s, seat):
                    lines += grid._replace(label=f"p{seat} {grid.label}").lines()
        return "\n".join(lines)

    def draw(self, scene: Scene[Any]) -> Picture:
        """What the last decision changed is marked, and so is what chance has changed since."""
        s, marked = scene.position, scene.decision or scene.last
        before = marked.before if marked else s
        played = self._clicks[scene.decision.number] if scene.decision else []

        spots = [*dict.fromkeys(region for regions in self._clicks for region in regions)]

        def paint(names: Sequence[str], seat: tuple[int, ...], box: Box) -> Iterator[str]:
            return painted([*self._grids(names, s, before, *seat)], box, spots, played)

        def table(box: Box) -> list[str]:
            return [board(box, PAPER), *paint(self._shared, (), box.inset(14))]

        seats = range(s["num_players"])
        cards = [Card("", partial(paint, self._by_seat, (seat,))) for seat in seats]
        return Picture("Choose a move" if s["player"] >= 0 else "", table, cards)

    def _grids(self, names: Sequence[str], s: Any, before: Any, *seat: int) -> Iterator[Grid]:
        for name in names:
            at: Any = (*seat, ...)
            now, then = (np.asarray(position[name])[at] for position in (s, before))
            for layer in np.ndindex(now.shape[:-2]):
                label = " ".join([_label(name), *map(str, layer)])
                at = (*layer, ...)
                yield Grid(name, label, now[at], then[at], self._boards.get(name), (*seat, *layer))


def _label(name: str) -> str:
    return name.replace("_", " ")
