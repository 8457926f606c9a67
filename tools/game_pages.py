"""Fill the tables of docs/games/ from the code: `python -m tools.game_pages`."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

import pyramid_envs as pe
from pyramid_envs.engine.inside import definition_of, features_of
from pyramid_envs.support.files import write_file

PAGES = Path(__file__).parents[1] / "docs" / "games"
BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [list(header), ["---" for _ in header], *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def spans(sizes: Iterable[int]) -> Iterator[str]:
    start = 0
    for size in sizes:
        yield {0: "none", 1: str(start)}.get(size, f"{start}-{start + size - 1}")
        start += size


def options(game: pe.Game) -> str:
    rows = [
        (f"`{option.name}`", f"`{json.dumps(game.options[option.name])}`", option.meaning)
        for option in definition_of(game).options
    ]
    return table(("option", "default", "meaning"), rows)


def observation(game: pe.Game) -> str:
    features = features_of(game)
    rows = [
        (span, f"`{f.name}`", " x ".join(map(str, f.shape)), np.max(f.high), f.meaning)
        for span, f in zip(spans(math.prod(f.shape) for f in features), features, strict=True)
    ]
    header = ("entries", "name", "shape", "highest", "meaning")
    return f"With the default options, {game.observation_size} entries:\n\n{table(header, rows)}"


def actions(game: pe.Game) -> str:
    groups = definition_of(game).action_groups(game.options)
    rows = [
        (span, f"`{group.example}`", group.meaning)
        for span, group in zip(spans(group.size for group in groups), groups, strict=True)
    ]
    header = ("numbers", "example", "meaning")
    return f"With the default options, {game.num_actions} actions:\n\n{table(header, rows)}"


TABLES = {"options": options, "observation": observation, "actions": actions}


def current_page(name: str) -> str:
    page = (PAGES / f"{name}.md").read_text(encoding="utf-8")
    return BLOCK.sub(lambda block: block[1] + TABLES[block[2]](pe.load(name)) + block[3], page)


if __name__ == "__main__":
    for game_name in pe.list_games():
        write_file(PAGES / f"{game_name}.md", current_page(game_name))
