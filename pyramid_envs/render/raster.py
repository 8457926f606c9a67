"""SVG as pixels: PNG, arrays and GIF. This needs the `render` extra."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np

from pyramid_envs.engine.scenes import StateScene, scene_svg
from pyramid_envs.io.extras import require
from pyramid_envs.kit.drawing.layout import FONT
from pyramid_envs.kit.position import Array
from pyramid_envs.render.replay import Replay

MAX_GIF_MOVES = 1_000
_GIF_WIDTH = 768
_PALETTE_SAMPLES = 4
_DECISION_MS, _CHANCE_MS, _END_MS = 700, 300, 3_000


def png(svg: str, width: int | None = None) -> bytes:
    resvg = require("resvg_py", "render", "A picture")
    is_covered = svg.replace("\N{MULTIPLICATION SIGN}", "").isascii()  # by our own font
    fonts = {"skip_system_fonts": is_covered, "font_files": [str(FONT)]}
    return resvg.svg_to_bytes(svg, width=width, **fonts)


def pixels(svg: str) -> Array:
    """uint8, as [row, column, RGB]."""
    return np.array(_image(svg))


def gif(replay: Replay) -> bytes:
    """A frame for each scene. They share a palette, so the file holds only what changes."""
    replay.check_length("a GIF", MAX_GIF_MOVES)
    scenes = list(replay.scenes())
    palette = _palette(scenes)
    first, *rest = (_frame(scene).quantize(palette=palette, dither=0) for scene in scenes)
    pauses = [_CHANCE_MS if s.last and s.last.by_chance else _DECISION_MS for s in scenes[:-1]]
    file = io.BytesIO()
    first.save(file, "GIF", save_all=True, append_images=rest, duration=[*pauses, _END_MS], loop=0)
    return file.getvalue()


def _pillow() -> Any:
    return require("PIL.Image", "render", "A picture")


def _image(svg: str, width: int | None = None) -> Any:
    return _pillow().open(io.BytesIO(png(svg, width))).convert("RGB")


def _frame(scene: StateScene) -> Any:
    return _image(scene_svg(scene), _GIF_WIDTH)


def _palette(scenes: Sequence[StateScene]) -> Any:
    """One colour short of full, which leaves one to mean "unchanged"."""
    samples = np.linspace(0, len(scenes) - 1, _PALETTE_SAMPLES).astype(int)
    strip = _pillow().fromarray(np.concatenate([_frame(scenes[i]) for i in set(samples)]))
    return strip.quantize(255, _pillow().Quantize.FASTOCTREE)
