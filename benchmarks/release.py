"""This code beside the first release, which is taken from git. Each runs in its own process."""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

from benchmarks.timing import Comparison, summarise

RELEASE = "cd88611"
HERE = Path(__file__).parents[1]

# Each tree's own benchmarks supply the work. It is timed once for each line that comes in.
_WORKER = """
import sys, pyramid_envs as pe
from benchmarks import timing, workloads

def serve(work, *others, **settings):
    work()
    for _ in sys.stdin:
        print(timing.rate(work, 0.1), flush=True)

game = pe.load({name!r})
{start}
"""
WORK = {
    "batch": "serve(workloads.batch_steps(game, 1024))",
    "playouts": "serve(workloads.playout_moves(game))",
    "training": "from benchmarks import training as t; t.compare = serve; t.compare_training(game)",
}


@cache
def _unpacked() -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory()
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=HERE)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder.name, filter="data")
    return folder


def trees() -> list[Path]:
    """Ours, and the release's."""
    return [HERE, Path(_unpacked().name)]


def variables(tree: Path) -> dict[str, str]:
    path = f"{tree}{os.pathsep}{tree / 'training'}"
    return {**os.environ, "PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": ""}


def beside_release(name: str, work: str, rounds: int) -> Comparison:
    code = _WORKER.format(name=name, start=WORK[work])
    with ExitStack() as stack:
        ours, theirs = (stack.enter_context(_worker(tree, code)) for tree in trees())
        rates = [(_rate(ours), _rate(theirs)) for _ in range(1 + rounds)]
    return summarise(rates[1:])  # the first round overlaps the other's start


@contextmanager
def _worker(tree: Path, code: str) -> Iterator["subprocess.Popen[bytes]"]:
    command, pipe = [sys.executable, "-c", code], subprocess.PIPE
    with subprocess.Popen(
        command, 0, cwd=tree, env=variables(tree), stdin=pipe, stdout=pipe
    ) as worker:
        yield worker


def _rate(worker: "subprocess.Popen[bytes]") -> float:
    assert worker.stdin and worker.stdout
    worker.stdin.write(b"\n")
    return float(worker.stdout.readline())
