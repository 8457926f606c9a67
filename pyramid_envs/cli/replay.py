"""`pyramid-envs replay`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from pyramid_envs.bots.base import Bot, prepare
from pyramid_envs.bots.factory import is_bot_name, make_bot
from pyramid_envs.bots.models import RecurrentBot
from pyramid_envs.bots.names import USERS_BOTS
from pyramid_envs.bots.policies import ScoringBot
from pyramid_envs.bots.search import Search
from pyramid_envs.cli.arguments import player_from
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import moves_of
from pyramid_envs.engine.records import read_record
from pyramid_envs.engine.scenes import scene_svg
from pyramid_envs.io.checks import one_of, short_repr, whole_number
from pyramid_envs.io.file_kinds import PAGE, PICTURE, check_output, write_output
from pyramid_envs.nn.policy_file import no_such_policy
from pyramid_envs.render import raster
from pyramid_envs.render.replay import Replay, transcript
from pyramid_envs.web.page import page

_POLICIES = "a run, a policy file, pretrained, expert or module:function"
_SEED = 0


def _last_picture(replay: Replay) -> str:
    *_, scene = Replay(replay.record, replay.last, replay.last).scenes()
    return scene_svg(scene)


WRITERS: dict[str, Callable[[Replay], str | bytes]] = {
    ".html": page,
    ".gif": raster.gif,
    ".png": lambda replay: raster.png(_last_picture(replay)),
    ".svg": _last_picture,
}


def replay_command(
    record: Annotated[Path, typer.Argument(metavar="RECORD", help="A saved game.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write .html or .gif, or one position as .png or .svg."),
    ] = None,
    policy: Annotated[
        str | None,
        typer.Option(
            "--policy",
            metavar="POLICY",
            help=f"Show what {_POLICIES} makes of each decision.",
        ),
    ] = None,
    first: Annotated[int, typer.Option("--from", metavar="N", help="Begin after move N.")] = 0,
    last: Annotated[
        int | None, typer.Option("--to", "--at", metavar="N", help="Stop after move N.")
    ] = None,
    boards: Annotated[
        bool, typer.Option("--boards", help="Print the board after each decision.")
    ] = False,
) -> None:
    """Print a saved game, or write it as a web page, a GIF or a picture."""
    kind = out and one_of("file ending for --out", out.suffix.lower(), WRITERS)
    if policy is not None and kind not in (None, ".html"):
        raise ValueError(f"--policy is shown in print and in .html, not in {kind}")
    if out:
        check_output(out, PAGE if kind == ".html" else PICTURE)
    saved = read_record(record)
    length = len(moves_of(saved.state))
    last = length if last is None else whole_number("--to (or --at)", last, 0, length)
    watcher = None if policy is None else _policy(policy, saved.state.game)
    replay = Replay(saved, whole_number("--from", first, 0, last), last, watcher)
    if out and kind:
        write_output(out, WRITERS[kind](replay))
        print(f"Wrote {out}")
    else:
        for line in transcript(replay, boards):
            print(line)


def _policy(name: str, game: Game) -> Bot:
    spec = player_from(name, game)
    if isinstance(spec, str) and not (is_bot_name(spec) or Path(spec).exists()):
        raise no_such_policy(name)
    bot = make_bot(spec, game, _SEED)
    if (
        isinstance(spec, str)
        and not isinstance(bot, ScoringBot | RecurrentBot | Search)
        and spec not in USERS_BOTS
    ):
        raise ValueError(f"--policy takes {_POLICIES}, not {short_repr(name)}")
    prepare(bot, game, _SEED)
    return bot
