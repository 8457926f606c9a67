"""The render modes of every environment."""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from pyramid_envs.engine.internals import definition_of
from pyramid_envs.engine.state import State, state_svg
from pyramid_envs.io.checks import one_of
from pyramid_envs.io.extras import require

if TYPE_CHECKING:
    from pyramid_envs.render.window import Window

_FPS = 2
_NEEDS = {"ansi": [], "rgb_array": ["resvg_py", "PIL"], "human": ["resvg_py", "PIL", "pygame"]}


def _missing(mode: str) -> list[str]:
    return [module for module in _NEEDS[mode] if not find_spec(module)]


# Checkers build every mode that is declared, so an install declares only those that it can show.
_MODES = tuple(mode for mode in _NEEDS if not _missing(mode))


def metadata(**more: Any) -> dict[str, Any]:
    return {"render_modes": list(_MODES), "render_fps": _FPS, **more}


class Renderer:
    def __init__(self, mode: str | None) -> None:
        self.mode = None if mode is None else one_of("render_mode", mode, _NEEDS)
        self._window: Window | None = None
        # "rgb_array" waits for its first picture: stable-baselines3 asks for it, just in case.
        for module in _missing(mode) if mode == "human" else []:
            require(module, "render", f"render_mode={mode!r}")

    def render(self, state: State) -> Any:
        if self.mode in (None, "ansi"):
            return self.mode and str(state)
        from pyramid_envs.render.raster import pixels
        from pyramid_envs.render.window import Window

        if self.mode == "rgb_array":
            return pixels(state_svg(state))
        self._window = self._window or Window(definition_of(state.game).title, _FPS)
        self._window.show(state_svg(state))
        return None

    def close(self) -> None:
        if self._window:
            self._window.close()
        self._window = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy opens a window of its own, when it first needs one."""
        return Renderer, (self.mode,)
