"""Run the benchmarks and print Markdown tables. Needs Linux and an idle machine."""

import argparse
from collections.abc import Callable, Iterator

import pyramid_envs as pe
from benchmarks import footprint, workloads
from benchmarks.timing import Comparison, compare, on_cores, pin
from pyramid_envs.engine.inside import definition_of


def ratio(c: Comparison) -> str:
    return f"**{c.ratio:.2f}x** ({c.low:.2f}-{c.high:.2f})"


def rates(c: Comparison) -> list[str]:
    return [f"{float(f'{rate:.3g}'):,.0f}" for rate in (c.ours, c.theirs)] + [ratio(c)]


def aec(game: pe.Game) -> list[str]:
    """steps/s | PettingZoo | ratio"""
    return rates(compare(workloads.aec_loop(pe.env(game)), workloads.pettingzoo_connect_four()))


def batch(game: pe.Game) -> list[str]:
    """steps/s | Pgx | ratio"""
    return rates(compare(workloads.batch_steps(game, 1024), workloads.pgx_connect_four(1024)))


def playouts(game: pe.Game) -> list[str]:
    """decisions/s | moves/s | OpenSpiel | ratio"""
    result = compare(workloads.playout_moves(game), workloads.openspiel_einstein())
    sample = pe.random_playouts(game, games=1000, seed=0)
    return [f"{round(result.ours * sample.decisions / sample.moves, -5):,.0f}", *rates(result)]


def threads(game: pe.Game) -> list[str]:
    """two threads, steps/s | one thread | ratio"""
    with on_cores(2):
        two, one = (workloads.batch_steps(game, 8192, count) for count in (2, 1))
        return rates(compare(two, one, rounds=101))  # two cores are seldom steady at once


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
    """AEC, seconds | Gymnasium | vector | batch"""
    return [f"{seconds:.0f}" for seconds in footprint.cold_seconds(game)]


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
    for run in (aec, threads, scaling, playouts, batch, start, cold, memory, training, own_bot)
}
TWO_PLAYERS_ONLY = {"cold", "memory", "own_bot"}


def games(benchmark: str, names: list[str]) -> Iterator[pe.Game]:
    for name in names:
        yield (game := pe.load(name))
        if benchmark not in TWO_PLAYERS_ONLY:
            yield pe.load(name, num_players=definition_of(game).max_players)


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
