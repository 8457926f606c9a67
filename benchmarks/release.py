"""This code beside the last release, which is taken from git. Each runs in its own process."""

import io
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

import pyramid_envs as pe
from benchmarks.timing import ROUNDS, Comparison, Work, summarise

RELEASE = "26a26f5"  # 0.2.0
HERE = Path(__file__).parents[1]

# It answers each line that comes in. The work's own prints go to standard error.
_WORKER = """
import sys, pyramid_envs as pe
from benchmarks.timing import rate
from {make.__module__} import {make.__name__} as make

answers, sys.stdout = sys.stdout, sys.stderr
work = make(pe.{game!r}, **{settings!r})
input()
print(work() if {warm_up} else 0, file=answers, flush=True)
for _ in sys.stdin:
    print(rate(work), file=answers, flush=True)
"""


def beside_release(
    make: Callable[..., Work],
    game: pe.Game,
    rounds: int = ROUNDS,
    warm_up: bool = True,
    **settings: object,
) -> Comparison:
    """Time `make(game, **settings)` over our packages and over the release's, in turn.

    `make` is at the top of a module here that imports only what both have. Settings go by `repr`.
    """
    code = _WORKER.format(make=make, game=game, settings=settings, warm_up=warm_up)
    with ExitStack() as stack:
        ours, theirs = (stack.enter_context(_worker(tree, code)) for tree in trees())
        answers = [(_ask(ours), _ask(theirs)) for _ in range(1 + rounds)]
    return summarise(answers[1:])


def trees() -> list[Path]:
    """Ours, and the release's."""
    return [HERE, Path(_unpacked().name)]


def variables(tree: Path) -> dict[str, str]:
    """For a process that starts in that tree and takes its packages, but our benchmarks."""
    path = os.pathsep.join(map(str, (tree, tree / "training", HERE)))
    return {**os.environ, "PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": ""}


@cache
def _unpacked() -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory()
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=HERE)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder.name, filter="data")
    shutil.rmtree(Path(folder.name, "benchmarks"))
    return folder


@contextmanager
def _worker(tree: Path, code: str) -> Iterator["subprocess.Popen[bytes]"]:
    command, pipe = [sys.executable, "-c", code], subprocess.PIPE
    with subprocess.Popen(
        command, 0, cwd=tree, env=variables(tree), stdin=pipe, stdout=pipe
    ) as worker:
        yield worker


def _ask(worker: "subprocess.Popen[bytes]") -> float:
    assert worker.stdin and worker.stdout
    worker.stdin.write(b"\n")
    return float(worker.stdout.readline())
