"""Games of your own, with their checks on: beside other libraries, and with lists and without."""

import runpy
from pathlib import Path

import pyramid_envs as pe
from benchmarks import containers, workloads
from benchmarks.timing import compare, show, start_command

EXAMPLES = Path(__file__).parents[1] / "examples" / "games"


def example(name: str) -> pe.Game:
    runpy.run_path(str(EXAMPLES / f"{name}.py"))
    return pe.load(name)


def main() -> None:
    start_command("own_games", __doc__)
    game = example("connect_four")
    pairs = {
        "AEC steps, PettingZoo": (workloads.aec_steps(game), workloads.pettingzoo_connect_four()),
        "Batch steps, Pgx": (workloads.batch_steps(game), workloads.pgx_steps(1024)),
        "Playout moves, OpenSpiel": (
            workloads.playout_moves(game),
            workloads.openspiel_playouts("connect_four"),
        ),
    }
    goofspiel = example("goofspiel")
    without = workloads.playout_moves(containers.variant(goofspiel, containers.with_nothing), 2000)
    for listing in (containers.with_a_list, containers.with_a_set, containers.with_an_array):
        label = f"Playout moves {listing.__name__.replace('_', ' ')}, without"
        pairs[label] = (
            workloads.playout_moves(containers.variant(goofspiel, listing), 2000),
            without,
        )
    for label, (ours, theirs) in pairs.items():
        show(label, compare(ours, theirs))


if __name__ == "__main__":
    main()
