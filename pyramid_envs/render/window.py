"""A window that shows pictures. This needs the `render` extra."""

import os
import warnings
from typing import Any, ClassVar
from weakref import WeakSet

from pyramid_envs.io.extras import require
from pyramid_envs.kit.drawing.layout import HEIGHT, WIDTH
from pyramid_envs.render.raster import pixels

_WITHOUT_A_SCREEN = ("dummy", "offscreen")


class Window:
    """Shows at most `fps` pictures a second. Once a person closes it, play goes on unseen."""

    _open: ClassVar["WeakSet[Window]"] = WeakSet()

    def __init__(self, title: str, fps: float) -> None:
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # or SDL would swallow SIGTERM
        self._pygame: Any = require("pygame", "render", "A window")
        try:
            self._pygame.display.init()
            self.native = self._pygame.Window(title, (WIDTH, HEIGHT))
        except self._pygame.error as error:
            raise OSError(f"cannot open a window ({error}); try rgb_array or ansi") from None
        unseen = self._pygame.display.get_driver() in _WITHOUT_A_SCREEN
        if unseen and "SDL_VIDEODRIVER" not in os.environ:
            warnings.warn("there is no screen to show a window on", stacklevel=2)
        self._fps = 0 if unseen else fps
        self._clock = self._pygame.time.Clock()
        self._shown = ""
        self._open.add(self)

    def show(self, svg: str) -> None:
        self._answer_events()
        if self not in self._open:
            return
        if svg != self._shown:
            picture = self._pygame.image.frombuffer(pixels(svg).tobytes(), (WIDTH, HEIGHT), "RGB")
            self.native.get_surface().blit(picture, (0, 0))
            self._clock.tick(self._fps)
            self._shown = svg
        self.native.flip()

    def close(self) -> None:
        if self in self._open:
            self._open.remove(self)
            self.native.destroy()

    def _answer_events(self) -> None:
        """All windows share one queue, so whichever reads it answers for the others."""
        events = self._pygame.event.get()
        closed = [event.window for event in events if event.type == self._pygame.WINDOWCLOSE]
        for window in list(self._open):
            if window.native in closed:
                window.close()
