"""Run the benchmarks and print Markdown tables. Needs Linux and an idle machine."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial

import pyramid_envs as pe
from benchmarks import branching, footprint, workloads
from benchmarks.release import beside_release
from benchmarks.timing import Comparison, compare, on_cores, pin, rate
from pyramid_envs.bots.networks.expert import expert_network
from pyramid_envs.engine.inside import definition_of


def ratio(c: Comparison) -> str:
    return f"**{c.ratio:.2f}x** ({c.low:.2f}-{c.high:.2f})"


def rates(c: Comparison) -> list[str]:
    return [rounded(c.ours), rounded(c.theirs), ratio(c)]


def rounded(number: float) -> str:
    return f"{float(f'{number:.3g}'):,.0f}"


def megabytes(work: Callable[[], object]) -> str:
    return f"{branching.peak_bytes(work) / 1e6:,.1f}"


def aec(game: pe.Game) -> list[str]:
    """steps/s | PettingZoo | ratio"""
    return rates(compare(workloads.aec_loop(pe.env(game)), workloads.pettingzoo_connect_four()))


def batch(game: pe.Game) -> list[str]:
    """steps/s | Pgx | ratio | ns a step | ns to fill its arrays"""
    result = compare(workloads.batch_steps(game, 1024), workloads.pgx_connect_four(1024))
    limit = rate(workloads.filling(game, 1024), 0.2)
    return [*rates(result), f"{1e9 / result.ours:.0f}", f"{1e9 / limit:.0f}"]


def playouts(game: pe.Game) -> list[str]:
    """decisions/s | moves/s | OpenSpiel | ratio"""
    result = compare(workloads.playout_moves(game), workloads.openspiel_einstein())
    sample = pe.random_playouts(game, games=1000, seed=0)
    return [f"{round(result.ours * sample.decisions / sample.moves, -5):,.0f}", *rates(result)]


def threads(game: pe.Game) -> list[str]:
    """two threads, steps/s | one thread | ratio"""
    with on_cores(2):
        two, one = (workloads.batch_steps(game, 8192, count) for count in (2, 1))
        return rates(compare(two, one, rounds=61))  # two cores are seldom steady at once


def scaling(game: pe.Game) -> list[str]:
    """1,024 envs, steps/s | 10,240 envs | cost of a step, large over small"""
    return rates(compare(workloads.batch_steps(game, 1024), workloads.batch_steps(game, 10240)))


def start(game: pe.Game) -> list[str]:
    """seconds | the imports alone | ratio"""
    imports = workloads.process("import numba, pettingzoo")
    first_step = workloads.process(workloads.FIRST_STEP.format(game=game))
    result = compare(imports, first_step, rounds=7)
    return [f"{1 / result.theirs:.2f}", f"{1 / result.ours:.2f}", ratio(result)]


def cold(game: pe.Game) -> list[str]:
    """AEC first: seconds, ours of the release's | then Gymnasium | vector | batch"""
    return [f"{a:.1f} of {b:.1f}: **{a / b:.2f}**" for a, b in footprint.cold_seconds(game)]


def release(game: pe.Game) -> list[str]:
    """batch, over the release's | playouts | PPO training"""
    rounds = {"batch": 15, "playouts": 15, "training": 5}
    return [ratio(beside_release(game.name, work, count)) for work, count in rounds.items()]


def children(game: pe.Game) -> list[str]:
    """children/s, of 1,024 rows | by `State` | ratio | MB | children/s, of 10,240 | MB"""
    some, many = (branching.in_play(game, rows) for rows in (1024, 10240))
    small, large = branching.children(some), branching.children(many)
    result = compare(small, branching.children_by_state(some))
    return [*rates(result), megabytes(small), rounded(rate(large, 0.5)), megabytes(large)]


def network(game: pe.Game) -> list[str]:
    """ns a position, of 1,024 | of 10,240 | MB of weights | multiply-adds/s | peak | share"""
    some, many = (branching.in_play(game, rows) for rows in (1024, 10240))
    calls = compare(branching.valuing(some), branching.valuing(many), rounds=7)
    result = compare(branching.network_arithmetic(some), branching.peak_arithmetic())
    weights = sum(tensor.nbytes for tensor in expert_network(game).tensors.values()) / 1e6
    times = (f"{1e9 / each:.0f}" for each in (calls.ours, calls.theirs))
    sums = (f"{each / 1e9:.1f} G" for each in (result.ours, result.theirs))
    return [*times, f"{weights:.1f}", *sums, f"**{result.ratio:.0%}**"]


def search(game: pe.Game) -> list[str]:
    """µs a simulation, of 256 rows | mctx | speed | MB | of 2,560 rows | mctx | speed | MB"""
    cells = []
    for rows, rounds in ((256, 7), (2560, 2)):
        ours = branching.searching(branching.in_play(game, rows))
        result = compare(ours, branching.mctx_searching(rows), rounds)
        cells += [
            f"{1e6 / result.ours:.2f}",
            f"{1e6 / result.theirs:.1f}",
            ratio(result),
            megabytes(ours),
        ]
    return cells


def td(game: pe.Game) -> list[str]:
    """steps/s, with 1,024 games | with 10,240 | ratio | MB | MB"""
    from benchmarks.training import td_rounds
    from pyramid_training.learners.hardware import cpu_settings

    with cpu_settings(1):
        result = compare(td_rounds(game, 1024), td_rounds(game, 10240), rounds=3)
        return [*rates(result), *(megabytes(partial(td_rounds, game, n)) for n in (1024, 10240))]


def memory(game: pe.Game) -> list[str]:
    """bytes gained in ten million steps | bytes an env, of 50,000 | of 200,000"""
    return [f"{number:,.0f}" for number in footprint.memory(game)]


def training(game: pe.Game) -> list[str]:
    """steps/s | bare network | ratio"""
    from benchmarks.training import compare_training

    return rates(compare_training(game))


def own_bot(game: pe.Game) -> list[str]:
    """torch with act_batch, games/s | policy file | ratio"""
    from benchmarks.own_bot import compare_own_bot

    return rates(compare_own_bot(game))


BENCHMARKS: dict[str, Callable[[pe.Game], list[str]]] = {
    run.__name__: run
    for run in (
        *(aec, threads, scaling, playouts, batch, children, network, search, td, training),
        *(own_bot, start, cold, release, memory),
    )
}
TWO_PLAYERS_ONLY = {"cold", "memory", "own_bot", "release", "search", "td"}
EVERY_SEAT_COUNT = {"batch", "playouts"}


def games(benchmark: str, names: list[str]) -> Iterator[pe.Game]:
    for name in names:
        yield (game := pe.load(name))
        most = definition_of(game).max_players
        if benchmark not in TWO_PLAYERS_ONLY:
            for seats in range(3 if benchmark in EVERY_SEAT_COUNT else most, most + 1):
                yield pe.load(name, num_players=seats)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=list(BENCHMARKS))
    parser.add_argument("--games", nargs="+", choices=pe.list_games(), default=pe.list_games())
    arguments = parser.parse_args()
    pin(1)
    for name in arguments.only:
        columns = str(BENCHMARKS[name].__doc__)
        print(f"\n{name}\n\n| game | players | {columns} |")
        print("|---" + "|--:" * (columns.count("|") + 2) + "|")
        for game in games(name, arguments.games):
            cells = [game.name, str(game.num_players), *BENCHMARKS[name](game)]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
