"""What each section measures, and at which tables. A row of docs/performance.md names its section.

A section that needs torch imports it for itself, since that takes seconds.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeAlias

import pyramid_envs as pe
from benchmarks import branching, expert, footprint, network, workloads
from benchmarks.timing import Comparison, Work, compare, on_cores, rate

Figure: TypeAlias = Comparison | float


def two_seats(most: int) -> list[int]:
    return [2]


def fewest_and_most(most: int) -> list[int]:
    return [2, most]


def every_seat_count(most: int) -> list[int]:
    return list(range(2, most + 1))


class Section(NamedTuple):
    measure: Callable[[pe.Game], Figure]
    seats: Callable[[int], list[int]] = two_seats


def aec(game: pe.Game) -> Figure:
    return compare(workloads.aec_steps(game), workloads.pettingzoo_connect_four())


def batch(game: pe.Game) -> Figure:
    return compare(workloads.batch_steps(game), workloads.pgx_steps(1024))


def threads(game: pe.Game) -> Figure:
    with on_cores(2):
        two, one = (workloads.batch_steps(game, 8192, count) for count in (2, 1))
        return compare(two, one, rounds=31)  # two cores are seldom steady at once


def playouts(game: pe.Game) -> Figure:
    return compare(workloads.playout_moves(game), workloads.openspiel_playouts())


def children(game: pe.Game) -> Figure:
    return compare(branching.children(game), branching.children_by_state(game))


def search(game: pe.Game) -> Figure:
    return compare(branching.searching(game), branching.mctx_searching(), rounds=3)


def network_arithmetic(game: pe.Game) -> Figure:
    ours = network.network_arithmetic(branching.in_play(game, 1024))
    return compare(ours, network.peak_arithmetic(), rounds=7)


def training(game: pe.Game) -> Figure:
    from benchmarks.training import compare_training

    return compare_training(game)


def fast_ppo(game: pe.Game) -> Figure:
    from benchmarks.training import compare_ppo

    return compare_ppo(game)


def own_bot(game: pe.Game) -> Figure:
    from benchmarks.own_bot import compare_own_bot

    return compare_own_bot(game)


def ten_times(make: Callable[[pe.Game, int], Work], rows: int, game: pe.Game) -> Figure:
    """The cost of each of ten times as many rows."""
    return compare(make(game, rows), make(game, 10 * rows), rounds=7)


def td_rows(game: pe.Game) -> Figure:
    from benchmarks.training import td_rounds
    from pyramid_training.compute.hardware import cpu_settings

    with cpu_settings(1):
        return compare(td_rounds(game, 1024), td_rounds(game, 10240), rounds=2)


def td_threads(game: pe.Game) -> Figure:
    from benchmarks.td import shipped_td

    with on_cores(2):
        return compare(shipped_td(game, threads=2), shipped_td(game))


def td_dense(game: pe.Game) -> Figure:
    from benchmarks.td import dense_td, torch_td

    return compare(dense_td(game), torch_td(game), rounds=7)


def start(game: pe.Game) -> Figure:
    first_step = footprint.first_steps(game)
    first_step()
    return 1 / rate(first_step, 1.5)


def cold(game: pe.Game) -> Figure:
    return 1 / rate(footprint.first_steps(game, cached=False))


SECTIONS = {
    "aec": Section(aec, fewest_and_most),
    "batch": Section(batch, every_seat_count),
    "threads": Section(threads, fewest_and_most),
    "playouts": Section(playouts, fewest_and_most),
    "children": Section(children, fewest_and_most),
    "search": Section(search),
    "network": Section(network_arithmetic, fewest_and_most),
    "training": Section(training),
    "fast_ppo": Section(fast_ppo),
    "td_dense": Section(td_dense),
    "td_threads": Section(td_threads),
    "own_bot": Section(own_bot),
    "expert": Section(expert.compare_times),
    "batch_rows": Section(partial(ten_times, workloads.batch_steps, 1024), fewest_and_most),
    "children_rows": Section(partial(ten_times, branching.children, 1024), fewest_and_most),
    "search_rows": Section(partial(ten_times, branching.searching, 256)),
    "td_rows": Section(td_rows),
    "start": Section(start),
    "cold": Section(cold),
    "memory": Section(footprint.bytes_an_env),
    "leak": Section(footprint.bytes_leaked),
}
