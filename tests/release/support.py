"""What earlier releases wrote lies in tests/stored. Add to it, but never change it."""

import csv
import json
from itertools import chain
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from pyramid_envs.cli import app

STORED = Path(__file__).parents[1] / "stored"
STEPS = "time/total_timesteps"


def read_json(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def command(line):
    app(line.split(), standalone_mode=False)


def logged(run, metric=STEPS):
    with Path(run, "progress.csv").open(newline="", encoding="utf-8") as file:
        return [float(row[metric]) for row in csv.DictReader(file) if row[metric]]


def states_along(game, moves):
    """The state before each of these moves, with the move."""
    state = game.new_state()
    for move in moves.split(", "):
        yield state.copy(), move
        state.play(move)


def lost_keys(now, before, where=""):
    """A format may gain keys, and must lose none."""
    if isinstance(before, dict) and not where.endswith("length_counts"):  # its keys are data
        kept = (lost_keys(now[key], before[key], f"{where}.{key}") for key in before if key in now)
        return [*(f"{where}.{key}" for key in before if key not in now), *chain(*kept)]
    if isinstance(before, list) and before and now:
        return lost_keys(now[0], before[0], f"{where}[0]")
    return []


def weights_at_the_first_step(resume, run):
    """Resume a run. Gives its steps, Adam's steps and its weights, before its first update."""
    seen = []

    def note(local, _):
        policy = local["self"].policy
        if not seen:
            updates = {float(each["step"]) for each in policy.optimizer.state.values()}
            weights = [each.detach().numpy().ravel() for each in policy.parameters()]
            seen.extend([local["self"].num_timesteps, updates, np.sort(np.concatenate(weights))])
        return True

    resume(run, quiet=True, callback=note)
    return seen


def weights_in(policy_file):
    return np.sort(np.concatenate([each.ravel() for each in load_file(policy_file).values()]))
