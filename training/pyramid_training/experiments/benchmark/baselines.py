"""The baselines that ship. `python -m tools.baselines` measures them."""

from pathlib import Path

from pyramid_envs.evaluation.benchmark.tasks import TASKS
from pyramid_training.experiments.benchmark.scores import read_curves
from pyramid_training.experiments.sweeps.curves import Curve

FILE = Path(__file__).with_name("baselines.json")
CONFIGS = {
    "PPO scratch": "{game}_ppo_scratch",
    "TD scratch": "{game}_td_scratch",
    "TD open": "{game}_td_{seats}p",
}
SEEDS, CPU_SECONDS = 3, 100
RUNS = len(CONFIGS) * len(TASKS) * SEEDS


def shipped_baselines() -> list[Curve]:
    return read_curves(FILE) if FILE.exists() else []
