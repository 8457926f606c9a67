"""Players and commands for the tests of matches, tournaments and sweeps."""

import subprocess
import sys
import time

import numpy as np
import pytest

import pyramid_envs as pe
from pyramid_envs.cli import main
from pyramid_envs.nn.policy import Policy
from pyramid_envs.nn.policy_file import save_policy

COMMAND = [sys.executable, "-m", "pyramid_envs"]

# Saved as own_bots.py, for the command line to import.
OWN_BOTS = """
import os, pathlib, signal, time

class First:
    def act(self, state):
        return state.legal_actions()[0]

class Last:
    def __init__(self, game):
        self.name = game.name
    def act(self, state):
        assert state.game.name == self.name
        return state.legal_actions()[-1]

class Batched:
    def act_batch(self, positions):
        return positions.action_mask().argmax(axis=1)

class Broken:
    def act(self, state):
        return 1 / 0

class Mortal(First):
    '''Dies if it finds a file called poison, and waits while one called hold exists.'''
    folder = pathlib.Path(__file__).parent
    def reset(self, seed):
        (self.folder / f"parent-{os.getppid()}").touch()
        while (self.folder / "hold").exists() and any(self.folder.glob("*/batches/*.bin")):
            time.sleep(0.05)
        try:
            (self.folder / "poison").unlink()
        except FileNotFoundError:
            return
        os.kill(os.getpid(), signal.SIGKILL)
"""


def small_snowman(**options):
    return pe.load("snowman", circuit_length=8, **options)


def untrained_policy(game, path, seed=0):
    rng = np.random.default_rng(seed)

    def layers(outputs):
        shapes = (16, game.observation_size), (outputs, 16)
        return [(rng.normal(0, 0.3, shape), np.zeros(shape[0])) for shape in shapes]

    path.parent.mkdir(parents=True, exist_ok=True)
    save_policy(Policy(game, layers(game.num_actions), layers(1), "relu"), path)
    return path


def run_here(monkeypatch, capsys, *words):
    """Run a command in this process. Gives its standard output, and its error if it failed."""
    monkeypatch.setattr(sys, "argv", ["pyramid-envs", *map(str, words)])
    monkeypatch.setattr(sys, "path", list(sys.path))
    with pytest.raises(SystemExit) as stop:
        main()
    return capsys.readouterr().out, stop.value.code or None


def start(folder, *words):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen([*COMMAND, *map(str, words)], cwd=folder, **pipes)


def finish(process):
    try:
        output = process.communicate(timeout=600)[0]
    finally:
        process.kill()
    assert process.returncode == 0, output
    return output


def wait_for(condition, process):
    """The first true value of `condition()`, which must come while `process` runs."""
    while not (found := condition()):
        assert process.poll() is None, process.communicate()[0]
        time.sleep(0.02)
    return found
