"""A replay as one HTML page that needs nothing else."""

import base64
import gzip
import json
import math
from html import escape
from pathlib import Path
from string import Template
from typing import Any

from pyramid_envs.engine.scenes import drawing
from pyramid_envs.kit.drawing.document import document
from pyramid_envs.kit.drawing.scene import Move
from pyramid_envs.kit.drawing.shapes import element
from pyramid_envs.kit.position import Header
from pyramid_envs.render.story import Opinion, Story

ASSETS = Path(__file__).parent / "assets"
FORMAT_VERSION = 1
MAX_PAGE_MOVES = 20_000


def page(story: Story) -> str:
    story.check_length("a page", MAX_PAGE_MOVES)
    lines: dict[str, int] = {}  # each distinct line of SVG is kept once, and pictures list them
    pictures, opinions, moves = [], [], []
    for scene in story.scenes():
        numbers = (lines.setdefault(line, len(lines)) for line in drawing(scene).split("\n"))
        pictures.append(" ".join(map(str, numbers)))
        opinions.append(_rounded(story.opinion(scene.state)))
        moves.append(_list_item(scene.last))
    data = {"first": story.first, "lines": list(lines), "pictures": pictures, "opinions": opinions}
    return Template(_asset("replay.html")).substitute(
        version=FORMAT_VERSION,
        title=escape(story.title),
        seating="".join(element("li", escape(seat)) for seat in story.seating),
        table=document([element("g", id="picture")]),
        first=story.first,
        moves="\n".join(moves),
        data=base64.b64encode(gzip.compress(json.dumps(data).encode(), 6, mtime=0)).decode(),
        style=_asset("replay.css"),
        script=_asset("replay.js"),
    )


def _asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


def _list_item(move: Move[Header] | None) -> str:
    if move is None:
        return "<li><i>start</i></li>"
    tag = "i" if move.by_chance else "b"
    return f"<li><{tag}>{move.mover}</{tag}> <span>{escape(move.name)}</span></li>"


def _rounded(opinion: Opinion | None) -> dict[str, Any] | None:
    if opinion is None:
        return None
    if not math.isfinite(opinion.value + sum(opinion.probabilities.values())):
        raise ValueError("the policy's output is not a finite number")
    moves = [(name, round(chance, 3)) for name, chance in opinion.probabilities.items()]
    return {"value": round(opinion.value, 3), "moves": moves}
