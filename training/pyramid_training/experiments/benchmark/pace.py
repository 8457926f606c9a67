"""How many steps fit in a budget of CPU time. A run must know beforehand, for its schedules."""

import tempfile
from pathlib import Path
from typing import Any

from pyramid_training.config.keys import Config
from pyramid_training.runs.folder import RunFolder
from pyramid_training.runs.launch import train
from pyramid_training.runs.metrics import read_progress

_TRIAL_SHARE, _LONGEST_TRIAL = 0.03, 30.0  # of the budget, and in seconds


def steps_in(config: Config, cpu_seconds: float) -> int:
    """By a short trial, whose own length comes from a shorter one."""
    trial = min(_TRIAL_SHARE * cpu_seconds, _LONGEST_TRIAL)
    pace = _seconds_a_round(config, 2)
    if (rounds := round(trial / pace)) > 2:
        pace = _seconds_a_round(config, rounds)
    return max(round(cpu_seconds / pace), 1) * config.rollout_size


def _seconds_a_round(config: Config, rounds: int) -> float:
    """After one more round, which may have to compile."""
    steps = (1 + rounds) * config.rollout_size
    trial: dict[str, Any] = {"total_timesteps": steps, "checkpoint_every": steps}
    trial["evaluation.against"] = []
    if config.algorithm == "ppo":  # as most of a run is: past imitation, and with a full pool
        trial |= {"imitation": None, "self_play.snapshot_every": config.rollout_size}
    with tempfile.TemporaryDirectory() as folder:
        run = RunFolder(train(config, Path(folder), trial, quiet=True))
        clock = read_progress(run.progress)["time/cpu_seconds"]
    return max(clock[-1] - clock[1], 1e-6) / rounds
