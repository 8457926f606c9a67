"""Elements as an SVG document."""

import base64
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from pyramid_envs.kit.drawing.layout import HEIGHT, WIDTH
from pyramid_envs.kit.drawing.palette import FELT
from pyramid_envs.kit.drawing.shapes import Box, element, rect

FONT = Path(__file__).parent / "font" / "Inter-SemiBold.otf"


def document(elements: Iterable[str], width: int = WIDTH, height: int = HEIGHT) -> str:
    """The elements on the table's cloth, with the font that they need."""
    return element(
        "svg",
        "\n".join([font_style(), rect(Box(0, 0, width, height), FELT, 0), *elements]),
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
def font_style() -> str:
    source = f"url(data:font/otf;base64,{base64.b64encode(FONT.read_bytes()).decode()})"
    return element("style", f"@font-face{{font-family:PyramidInter;font-weight:600;src:{source}}}")
