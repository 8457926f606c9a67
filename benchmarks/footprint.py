"""Memory, and the time of a first use with nothing cached. Each is measured in a new process."""

import os
import subprocess
import sys
import tempfile

import pyramid_envs as pe
from benchmarks.timing import Work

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

_FIRST_STEPS = [
    """
import pyramid_envs as pe
env = pe.env("{game.name}")
env.reset()
env.step(env.last()[0]["action_mask"].argmax())
""",
    """
import gymnasium, pyramid_envs
env = gymnasium.make("pyramid/{game.name}-v{game.version}", seat=1)  # the opponent moves too
env.step(env.reset(seed=0)[1]["action_mask"].argmax())
""",
    """
import gymnasium, pyramid_envs
envs = gymnasium.make_vec("pyramid/{game.name}-v{game.version}", 2)
envs.step(envs.reset()[1]["action_mask"].argmax(axis=1))
""",
    """
import pyramid_envs as pe
batch = pe.batch_env("{game.name}", 2)
batch.reset()
batch.step(batch.random_actions())
""",
]


def bytes_an_env(game: pe.Game, num_envs: int = 200_000) -> float:
    return _batch_figure(game, f"(run(started({num_envs}), 3 * {num_envs}) - warm) / {num_envs}")


def bytes_leaked(game: pe.Game) -> float:
    return _batch_figure(game, "run(batch, 10**7) - warm")


def _batch_figure(game: pe.Game, figure: str) -> float:
    code = f"{_BATCH.format(game=game)}print({figure})"
    return float(subprocess.check_output([sys.executable, "-c", code]))


def first_steps(game: pe.Game, envs: int = 1, cached: bool = True) -> Work:
    """A new process steps that many of the AEC, Gymnasium, vector and batch envs."""

    def run(code: str = "".join(_FIRST_STEPS[:envs]).format(game=game)) -> int:
        with tempfile.TemporaryDirectory() as empty:
            variables = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # as for an installed package
            variables |= {} if cached else {"PYRAMID_ENVS_CACHE": empty}
            command = [sys.executable, "-c", code]
            subprocess.run(command, env=variables, stderr=subprocess.DEVNULL, check=True)
        return 1

    run("import pyramid_envs")  # so that Python's own bytecode is there
    return run
