"""The example Connect Four, with its checks on, beside three other libraries' Connect Four."""

import argparse
import os
import runpy
from pathlib import Path

import pyramid_envs as pe
from benchmarks import workloads
from benchmarks.timing import CPU_TIME, compare, pin

EXAMPLES = Path(__file__).parents[1] / "examples" / "games"


def example(name: str) -> pe.Game:
    runpy.run_path(str(EXAMPLES / f"{name}.py"))
    return pe.load(name)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.own_games", description=__doc__)
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    if parser.parse_args().cpu_time:
        os.environ[CPU_TIME] = "1"
    pin(1)
    game = example("connect_four")
    pairs = {
        "AEC steps, PettingZoo": (workloads.aec_steps(game), workloads.pettingzoo_connect_four()),
        "Batch steps, Pgx": (workloads.batch_steps(game), workloads.pgx_steps(1024)),
        "Playout moves, OpenSpiel": (
            workloads.playout_moves(game),
            workloads.openspiel_playouts("connect_four"),
        ),
    }
    for label, (ours, theirs) in pairs.items():
        c = compare(ours, theirs)
        rates = f"{c.ours:,.0f} a second against {c.theirs:,.0f}"
        print(f"{label}: {rates}, {c.ratio:.1f}x ({c.low:.1f}-{c.high:.1f})", flush=True)


if __name__ == "__main__":
    main()
