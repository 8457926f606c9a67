"""A game's options, observation and actions as Markdown tables."""

import json
import math
from collections.abc import Iterable, Iterator

import numpy as np

from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import definition_of, features_of


def table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [list(header), ["---" for _ in header], *rows]
    cells = ([" ".join(str(cell).split()).replace("|", r"\|") for cell in line] for line in lines)
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)


def spans(sizes: Iterable[int]) -> Iterator[str]:
    start = 0
    for size in sizes:
        yield {0: "none", 1: str(start)}.get(size, f"{start}-{start + size - 1}")
        start += size


def options(game: Game) -> str:
    rows = [
        (f"`{option.name}`", f"`{json.dumps(game.options[option.name])}`", option.meaning)
        for option in definition_of(game).options
    ]
    return table(("option", "default", "meaning"), rows)


def observation(game: Game) -> str:
    features = features_of(game)
    rows = [
        (span, f"`{f.name}`", " x ".join(map(str, f.shape)), np.max(f.high), f.meaning)
        for span, f in zip(spans(math.prod(f.shape) for f in features), features, strict=True)
    ]
    header = ("entries", "name", "shape", "highest", "meaning")
    return f"With the default options, {game.observation_size} entries:\n\n{table(header, rows)}"


def actions(game: Game) -> str:
    groups = definition_of(game).action_groups(game.options)
    rows = [
        (span, f"`{group.example}`", group.meaning)
        for span, group in zip(spans(group.size for group in groups), groups, strict=True)
    ]
    header = ("numbers", "example", "meaning")
    return f"With the default options, {game.num_actions} actions:\n\n{table(header, rows)}"


TABLES = {"options": options, "observation": observation, "actions": actions}
