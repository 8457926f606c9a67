"""A position as an SVG document. It needs no extra."""

import base64
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from pyramid_envs.core.state import State
from pyramid_envs.render.palette import FELT
from pyramid_envs.render.scene import Scene, latest_scene
from pyramid_envs.render.shapes import Box, element, rect
from pyramid_envs.render.table import HEIGHT, WIDTH

ASSETS = Path(__file__).parent / "assets"
FONT = ASSETS / "Inter-SemiBold.otf"


def state_svg(state: State) -> str:
    return scene_svg(latest_scene(state))


def scene_svg(scene: Scene) -> str:
    return document([drawing(scene)])


def drawing(scene: Scene) -> str:
    """The scene's elements. A line is the unit that a replay page shares between pictures."""
    return "\n".join(scene.state.game._module("drawing").draw(scene))


def document(elements: Iterable[str], width: int = WIDTH, height: int = HEIGHT) -> str:
    """The elements on the table's cloth, with the font that they need."""
    return element(
        "svg",
        "\n".join([_font_style(), rect(Box(0, 0, width, height), FELT, 0), *elements]),
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width} {height}",
        width=width,
        height=height,
        font_family="PyramidInter, Inter, sans-serif",
        font_weight=600,
        stroke_linejoin="round",
        stroke_linecap="round",
    )


@cache
def _font_style() -> str:
    source = f"url(data:font/otf;base64,{base64.b64encode(FONT.read_bytes()).decode()})"
    return element("style", f"@font-face{{font-family:PyramidInter;font-weight:600;src:{source}}}")
