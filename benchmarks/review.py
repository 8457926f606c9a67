"""A whole game's review by `expert`, on all cores: in about a minute.

    python -m benchmarks.review

Each time runs from the start of the command, or from the click on Review in a new server.
"""

import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import httpx
import numpy as np

import pyramid_envs as pe

GAMES = ("freeze_tag", "snowman_meltdown")


def played(game: pe.Game) -> pe.State:
    state, bot = game.new_state(), pe.make_bot("expert:0", game, 0)
    dice = np.random.default_rng(0)
    while not state.is_over:
        if state.current_player == pe.CHANCE:
            state.sample_chance(dice)
        else:
            state.apply(bot.act(state))
    return state


def command(*arguments: str) -> "subprocess.Popen[str]":
    line = [sys.executable, "-u", "-m", "pyramid_envs", *arguments]
    return subprocess.Popen(line, stdout=subprocess.PIPE, text=True)


def on_the_command_line(record: Path) -> Iterator[float]:
    """The seconds until each row of figures, and until the end."""
    start = time.perf_counter()
    with command("review", str(record)) as review:
        assert review.stdout
        yield from (time.perf_counter() - start for line in review.stdout if "%" in line)
    assert review.returncode == 0
    yield time.perf_counter() - start


def in_the_page(record: Path) -> Iterator[float]:
    """The seconds until each answer to the requests that the page makes."""
    with command("serve", "--port", "0") as server:
        try:
            assert server.stdout
            ((address, token),) = re.findall(r"(http://\S+)#token=(\S+)", server.stdout.readline())
            page = httpx.Client(base_url=f"{address}api", trust_env=False, timeout=None)
            page.headers["Authorization"] = f"Bearer {token}"
            content = record.read_bytes()
            positions = len(page.post("line", content=content).json()["moves"])
            start, done = time.perf_counter(), 0
            while done < positions:
                query = httpx.QueryParams(by="expert", first=done)
                done += len(page.post("review", params=query, content=content).json()["notes"])
                yield time.perf_counter() - start
        finally:
            server.terminate()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        record = Path(folder, "game.json")
        for name in GAMES:
            played(pe.load(name, max_decisions=1)).save(record)
            list(on_the_command_line(record))  # so that all is compiled
            (state := played(pe.load(name))).save(record)
            for where in (on_the_command_line, in_the_page):
                ours = list(where(record))
                print(
                    f"{name}, {len(state.history)} moves, {where.__name__.replace('_', ' ')}: "
                    f"{ours[-1]:.1f} s; "
                    f"first results after {ours[0]:.1f} s",
                    flush=True,
                )


if __name__ == "__main__":
    main()
