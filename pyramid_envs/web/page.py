"""The page's HTML: for the server, or as one replay file that needs nothing else."""

import base64
import gzip
import hashlib
import json
from html import escape
from pathlib import Path
from string import Template
from typing import Any

from pyramid_envs.kit.drawing import palette
from pyramid_envs.kit.drawing.layout import font_style
from pyramid_envs.render.replay import Replay
from pyramid_envs.web.frames import MAX_PAGE_MOVES, Json, about, frame, listed
from pyramid_envs.web.notes import opinion_note

ASSETS = Path(__file__).parent / "assets"
SCRIPTS = ASSETS / "scripts"
FORMAT_VERSION = 2

_FETCHES_NOTHING = (
    "default-src 'none'; font-src data:; img-src data:; style-src 'unsafe-inline'; "
    "script-src 'unsafe-inline' data:"
)
# The page's addresses are relative, so under a proxy's /prefix it must stand at /prefix/.
_START = """
const script = Object.assign(document.createElement("script"), { type: "module" });
script.src = "scripts/serve.js";
if (location.pathname.endsWith("/")) document.head.append(script);
else location.pathname += "/";
"""
_ITS_HASH = base64.b64encode(hashlib.sha256(_START.encode()).digest()).decode()
SERVED_POLICY = (
    f"default-src 'none'; script-src 'self' 'sha256-{_ITS_HASH}'; connect-src 'self'; "
    "style-src 'unsafe-inline'; font-src data:; img-src data:; frame-ancestors 'none'"
)


def served_page() -> str:
    return _html("served", "pyramid-envs", f'<script type="module">{_START}</script>')


def page(replay: Replay) -> str:
    replay.check_length("a page", MAX_PAGE_MOVES)
    packed = base64.b64encode(gzip.compress(json.dumps(_whole_game(replay)).encode(), 6, mtime=0))
    modules = {file.name: _inlined(file) for file in sorted(SCRIPTS.glob("*.js"))}
    head = [
        f'<meta name="pyramid-envs-replay" content="{FORMAT_VERSION}">',
        f'<meta http-equiv="Content-Security-Policy" content="{_FETCHES_NOTHING}">',
        f'<script id="data" type="application/gzip">{packed.decode()}</script>',
        f'<script type="importmap">{json.dumps({"imports": modules})}</script>',
        '<script type="module">import "replay.js";</script>',
    ]
    return _html("replay", replay.title, "\n".join(head))


def _whole_game(replay: Replay) -> Json:
    lines: dict[str, int] = {}  # each distinct line of SVG is kept once, and drawings list them

    def shared(part: Any) -> None:
        part["svg"] = [lines.setdefault(line, len(lines)) for line in part["svg"].split("\n")]

    frames, moves, notes = [], [], []
    for number, scene, opinion in replay.commented():
        drawn = frame(scene, with_choices=replay.policy is not None)
        for part in [drawn["board"], *drawn["dice"], *(card["body"] for card in drawn["cards"])]:
            shared(part)
        frames.append(json.dumps(drawn))
        moves.append(listed(scene.last))
        if opinion and scene.last:
            notes.append(opinion_note(number, scene.last, opinion))
    game = {"first": replay.first, "moves": moves, "frames": frames, "lines": list(lines)}
    return about(replay.record) | game | {"notes": notes}


def _inlined(module: Path) -> str:
    """A data address has no folder, so its imports go by the bare names of the import map."""
    source = module.read_bytes().replace(b'from "./', b'from "')
    return f"data:text/javascript;charset=utf-8;base64,{base64.b64encode(source).decode()}"


def _html(kind: str, title: str, head: str) -> str:
    style = f"<style>\n{_colours()}\n{_asset('page.css')}</style>"
    return Template(_asset("page.html")).substitute(
        kind=kind, title=escape(title), head="\n".join([font_style(), style, head])
    )


def _colours() -> str:
    names = ("felt", "night", "mist", "paper", "ink", "gold")
    shared = "".join(f"--{name}: {getattr(palette, name.upper())}; " for name in names)
    seats = (
        f".seat-{seat} {{ --seat: {colour}; --on-seat: {palette.ink_on(colour)}; }}"
        for seat, colour in enumerate(palette.SEATS)
    )
    return "\n".join([f"html {{ {shared}}}", *seats])


def _asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")
