"""What the pictures of runs and of sweeps share."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from pyramid_envs.io.files import replacing
from pyramid_envs.parallel.forks import hold_while_forking

_DRAWING = threading.Lock()  # matplotlib's settings are the whole process's
hold_while_forking(_DRAWING)


@contextmanager
def picture(path: Path, width: float, height: float, dpi: int = 110) -> Iterator[Figure]:
    """A figure to draw on, which is then saved. Dollar signs in its labels stay text."""
    with _DRAWING, rc_context({"text.parse_math": False}):
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure
        with replacing(path) as draft:
            figure.savefig(draft, dpi=dpi)
