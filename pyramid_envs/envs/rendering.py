"""The render modes of every environment."""

from typing import Any

from pyramid_envs.core.errors import one_of
from pyramid_envs.core.state import State

METADATA = {"render_modes": ["ansi", "human"], "render_fps": 2}


class Renderer:
    def __init__(self, mode: str | None) -> None:
        self.mode = None if mode is None else one_of("render_mode", mode, ["ansi", "human"])

    def render(self, state: State) -> Any:
        if self.mode == "human":
            print(state)
        return str(state) if self.mode == "ansi" else None

    def close(self) -> None:
        pass
