"""The baselines that ship. `python -m tools.baselines` measures them."""

from pathlib import Path

from pyramid_training.experiments.benchmark.scores import read_curves
from pyramid_training.experiments.sweeps.curves import Curve

FILE = Path(__file__).with_name("baselines.json")


def shipped_baselines() -> list[Curve]:
    return read_curves(FILE) if FILE.exists() else []
