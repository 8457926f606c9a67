"""Measure the shipped baselines: `python -m tools.baselines`. The same command carries on.

Seeds are the outer loop. At the end, the data file, the figure and the table in docs/benchmark.md
are written. `--collect` only writes them, from the seeds that are finished.
"""

import argparse
from collections import Counter
from pathlib import Path
from typing import Any

import pyramid_training
from examples.benchmark import pqn
from pyramid_envs.io.files import write_file
from pyramid_envs.render.markdown import table
from pyramid_training.experiments.benchmark import baselines
from pyramid_training.experiments.benchmark.scores import finished_curves, write_curves
from pyramid_training.experiments.reports.tables import aggregate_tables
from pyramid_training.experiments.reports.writing import Report
from pyramid_training.experiments.sweeps.curves import Curve
from pyramid_training.experiments.sweeps.panels import draw_curves
from tools.game_pages import BLOCK

ROOT = Path(__file__).parents[1]
PAGE, FIGURE = ROOT / "docs" / "benchmark.md", ROOT / "docs" / "images" / "baselines.png"
CONFIGS = ROOT / "examples" / "benchmark"
METHODS: dict[str, tuple[str, Any, str]] = {  # by folder: the name, the learner and the track
    "maskable_ppo": ("MaskablePPO", CONFIGS / "maskable_ppo.yaml", "model-free"),
    "dqn": ("DQN", CONFIGS / "dqn.yaml", "model-free"),
    "pqn": ("PQN", pqn.learn, "model-free"),
    "td_with_model": ("TD from the observation", CONFIGS / "td_with_model.yaml", "with-model"),
    "td_open": ("TD with crafted inputs", CONFIGS / "td_open.yaml", "open"),
}
SEEDS = 3


def results() -> str:
    """What the page says of the data file."""
    if not (curves := baselines.shipped_baselines()):
        return "This release has no results for them yet.\n"
    scores = next(aggregate_tables(Report(curves).comparison))
    picture = f"![The baselines' scores by steps](images/{FIGURE.name})\n"
    return "\n".join([picture, f"{scores.caption}\n", table(scores.rows[0], scores.rows[1:])])


def current_page() -> str:
    text = PAGE.read_text(encoding="utf-8")
    return BLOCK.sub(lambda block: block[1] + results() + block[3], text)


def collect(out: Path) -> None:
    begun = [out / folder for folder in METHODS if (out / folder).exists()]
    curves = [
        curve for folder in begun for curve in _whole_seeds(finished_curves(folder, folder.name))
    ]
    print(f"{len(curves)} runs are finished in {out}", flush=True)
    if curves:
        report = Report(curves)
        write_curves(baselines.FILE, curves)
        draw_curves([FIGURE], report.scores, "decisions", report.looks)
        write_file(PAGE, current_page())


def _whole_seeds(curves: list[Curve]) -> list[Curve]:
    """Those of the seeds that have been run at as many tasks as any."""
    tasks = Counter(curve.seed for curve in curves)
    return [curve for curve in curves if tasks[curve.seed] == max(tasks.values())]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.baselines", description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/baselines"))
    parser.add_argument("--only", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--workers", type=int)
    parser.add_argument("--collect", action="store_true")
    given = parser.parse_args()
    for seeds in () if given.collect else range(1, 1 + SEEDS):
        for folder in given.only:
            name, learn, track = METHODS[folder]
            settings = {"name": name, "track": track, "seeds": seeds, "workers": given.workers}
            pyramid_training.benchmark(learn, given.out / folder, **settings)
    collect(given.out)


if __name__ == "__main__":
    main()
