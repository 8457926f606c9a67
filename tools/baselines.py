"""Measure the shipped baselines: `python -m tools.baselines`. The same command carries on.

Seeds are the outer loop, and the data file, the figure and the table in docs/benchmark.md are
written whenever a method has another seed. `--collect` only writes them, from the runs so far.
"""

import argparse
from pathlib import Path

from pyramid_envs.io.files import write_file
from pyramid_envs.render.markdown import table
from pyramid_training.experiments.benchmark import baselines
from pyramid_training.experiments.benchmark.launch import Benchmark, finished_curves
from pyramid_training.experiments.benchmark.plan import Method
from pyramid_training.experiments.benchmark.scores import write_curves
from pyramid_training.experiments.reports.tables import aggregate_tables
from pyramid_training.experiments.reports.writing import Report
from pyramid_training.experiments.sweeps.panels import draw_curves
from tools.game_pages import BLOCK

PAGE = Path(__file__).parents[1] / "docs" / "benchmark.md"
FIGURE = PAGE.with_name("images") / "baselines.png"


def folder_of(method: str, out: Path) -> Path:
    return out / method.lower().replace(" ", "_")


def results() -> str:
    """What the page says of the data file."""
    if not (curves := baselines.shipped_baselines()):
        return "This release has no results for them yet.\n"
    parts = [f"![The baselines' scores by CPU time](images/{FIGURE.name})\n"]
    if len(curves) < baselines.RUNS:
        parts.append(f"So far, {len(curves)} of the {baselines.RUNS} runs are measured.\n")
    if iqm := next(aggregate_tables(Report(curves).comparison), None):
        parts += [f"{iqm.caption}\n", table(iqm.rows[0], iqm.rows[1:])]
    return "\n".join(parts)


def current_page() -> str:
    text = PAGE.read_text(encoding="utf-8")
    return BLOCK.sub(lambda block: block[1] + results() + block[3], text)


def collect(out: Path) -> None:
    curves = [c for name in baselines.CONFIGS for c in finished_curves(folder_of(name, out), name)]
    print(f"{len(curves)} of {baselines.RUNS} runs are finished in {out}", flush=True)
    if curves:
        report = Report(curves)
        write_curves(baselines.FILE, curves)
        draw_curves([FIGURE], report.scores, "cpu_seconds", report.looks)
        write_file(PAGE, current_page())


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.baselines", description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/baselines"))
    parser.add_argument("--seeds", type=int, default=baselines.SEEDS)
    parser.add_argument("--cpu-seconds", type=float, default=baselines.CPU_SECONDS)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--collect", action="store_true")
    given = parser.parse_args()
    if given.collect:
        return collect(given.out)
    plans = [
        (name, Benchmark(Method(config, ["device=cpu"], given.cpu_seconds), (), seeds))
        for seeds in range(1, 1 + given.seeds)
        for name, config in baselines.CONFIGS.items()
    ]
    for name, plan in plans:
        _, failures = plan.run(folder_of(name, given.out), given.workers, None, print)
        for run, cause in failures.items():
            print(f"{name}, {run}: {cause}")
        collect(given.out)


if __name__ == "__main__":
    main()
