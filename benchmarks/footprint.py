"""Memory, and the time of a first use with nothing cached. Each is measured in a new process."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyramid_envs as pe
from benchmarks.release import trees, variables
from benchmarks.workloads import FIRST_STEP

_BATCH = """
import resource, pyramid_envs as pe

def resident():
    return int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize()

def run(batch, steps):
    for _ in range(steps // batch.num_envs):
        step = batch.step(batch.random_actions())
    return resident()

def started(num_envs):
    batch = pe.batch_env(pe.{game!r}, num_envs, seed=0)
    batch.reset()
    return batch

batch = started(1024)
warm = run(batch, 10**6)
"""

_FIRST_USES = [
    FIRST_STEP,
    """
import gymnasium, pyramid_envs
env = gymnasium.make("pyramid/{game.name}-v0", seat=1)  # so that the opponent moves too
env.step(env.reset(seed=0)[1]["action_mask"].argmax())
""",
    """
import gymnasium, pyramid_envs
envs = gymnasium.make_vec("pyramid/{game.name}-v0", 2)
envs.step(envs.reset()[1]["action_mask"].argmax(axis=1))
""",
    """
import pyramid_envs as pe
batch = pe.batch_env("{game.name}", 2)
batch.reset()
batch.step(batch.random_actions())
""",
]


def memory(game: pe.Game) -> list[float]:
    """Bytes gained over ten million steps, and bytes for each of 50,000 and of 200,000 envs."""
    sizes = [f"(run(started({n}), 3 * {n}) - warm) / {n}" for n in (50_000, 200_000)]
    programs = [
        f"{_BATCH.format(game=game)}print({figure})"
        for figure in ("run(batch, 10**7) - warm", *sizes)
    ]
    return [float(subprocess.check_output([sys.executable, "-c", code])) for code in programs]


def cold_seconds(game: pe.Game) -> list[tuple[float, ...]]:
    """Ours and the release's, to make and step the AEC, Gymnasium, vector and batch envs in turn.

    Each tree's cache is empty for the first, and then holds what the earlier ones left.
    """
    with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
        caches = list(zip(trees(), (ours, theirs), strict=True))
        for tree, cache in caches:  # so that Python's own bytecode is there
            _seconds("import pyramid_envs", tree, cache)
        return [
            tuple(_seconds(code.format(game=game), *pair) for pair in caches)
            for code in _FIRST_USES
        ]


def _seconds(code: str, tree: Path, cache: str) -> float:
    start, env = time.perf_counter(), variables(tree) | {"PYRAMID_ENVS_CACHE": cache}
    subprocess.run(
        [sys.executable, "-c", code], cwd=tree, env=env, stderr=subprocess.DEVNULL, check=True
    )
    return time.perf_counter() - start
