"""Memory, and the time of a first use with nothing cached. Each is measured in a new process."""

import os
import subprocess
import sys
import tempfile
import time

import pyramid_envs as pe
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
env = gymnasium.make("pyramid/{game.name}-v0")
env.step(env.reset()[1]["action_mask"].argmax())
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


def cold_seconds(game: pe.Game) -> list[float]:
    """To make and step the AEC, Gymnasium, vector and batch envs, each from an empty cache."""
    return [_with_empty_cache(code.format(game=game)) for code in _FIRST_USES]


def _with_empty_cache(code: str) -> float:
    with tempfile.TemporaryDirectory() as empty:
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, "-c", code],
            env={**os.environ, "PYRAMID_ENVS_CACHE": empty},
            stderr=subprocess.DEVNULL,
            check=True,
        )
        return time.perf_counter() - start
