"""Run the benchmarks, each section in a minute or two at most. Needs Linux and an idle machine."""

import argparse
import fnmatch
import os

import pyramid_envs as pe
from benchmarks.page import described, write_row
from benchmarks.sections import SECTIONS, Figure, Section
from benchmarks.timing import CPU_TIME, pin
from pyramid_envs.engine.internals import definition_of

GAMES = ("snowman_meltdown", "snowball_fight", "snowman", "freeze_tag", "martianopoly")


def measured(section: Section, name: str) -> list[Figure]:
    figures = []
    for seats in section.seats(definition_of(pe.load(name)).max_players):
        figures.append(section.measure(pe.load(name, num_players=seats)))
        print(f"  {name}, {seats} seats: {described(figures[-1])}", flush=True)
    return figures


def matching(pattern: str) -> list[str]:
    if names := fnmatch.filter(SECTIONS, pattern):
        return names
    raise argparse.ArgumentTypeError(f"there is no section {pattern!r}")


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks", description=__doc__, epilog=f"sections: {', '.join(SECTIONS)}"
    )
    parser.add_argument(
        "--only", nargs="+", type=matching, metavar="SECTION", help="or a pattern: 'td_*'"
    )
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine; one thread")
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--games", nargs="+", choices=GAMES, default=GAMES)
    either.add_argument("--write", action="store_true", help="refresh docs/performance.md")
    arguments = parser.parse_args()
    if arguments.cpu_time:
        os.environ[CPU_TIME] = "1"
    pin(1)
    for names in arguments.only or [SECTIONS]:
        for name in names:
            print(name, flush=True)
            figures = [measured(SECTIONS[name], game) for game in arguments.games]
            if arguments.write:
                write_row(name, figures)


if __name__ == "__main__":
    main()
