"""Small runs, and ways to compare them."""

import pytest
import safetensors.numpy

from pyramid_envs.cli import main
from pyramid_training.runs.metrics import read_progress

ROLLOUT = 64

TINY = {
    "game": "freeze_tag",
    "options": {"max_decisions": 30},
    "total_timesteps": 6 * ROLLOUT,
    "num_envs": 8,
    "shaping": 0.5,
    "network": {"actor": [16], "critic": [8]},
    "ppo": {"n_steps": 8, "batch_size": 32, "n_epochs": 2},
    "self_play": {"pool_size": 2, "snapshot_every": ROLLOUT},
    "imitation": {"steps": 2 * ROLLOUT},
    "evaluation": {"every": 2 * ROLLOUT, "games": 4, "against": ["random"]},
    "checkpoint_every": ROLLOUT,
    "device": "cpu",
}


def weights(run, name="policy.safetensors"):
    return {key: array.tobytes() for key, array in safetensors.numpy.load_file(run / name).items()}


def outcome(run):
    """All that a run produces, apart from its timings."""
    progress = read_progress(run / "progress.csv")
    timings = {"time/time_elapsed", "time/cpu_seconds", "time/fps", "time/update_share"}
    logged = {name: repr(values) for name, values in progress.items() if name not in timings}
    return weights(run), weights(run, "best.safetensors"), logged


def command(monkeypatch, *arguments):
    """Run `pyramid-envs train` in this process. Gives its exit code, or its error message."""
    monkeypatch.setattr("sys.argv", ["pyramid-envs", "train", *map(str, arguments)])
    with pytest.raises(SystemExit) as ended:
        main()
    return ended.value.code or 0
