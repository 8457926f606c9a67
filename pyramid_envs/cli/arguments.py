"""Arguments that several commands share: a game, its options, and players."""

import importlib
import inspect
import re
import signal
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from pyramid_envs.bots.base import is_bot
from pyramid_envs.bots.factory import BotSpec, is_bot_name, no_such_player
from pyramid_envs.bots.models import network_of
from pyramid_envs.bots.own_game import trained_on
from pyramid_envs.engine.game import Game, canonical_name, changed_options, load
from pyramid_envs.io.checks import short_repr
from pyramid_envs.io.settings import parse_setting, plain

PLAYER_HELP = (
    "random, heuristic, mcts[:simulations], optimal, pretrained, expert[:simulations], "
    "a run folder, a policy file, search:simulations:RUN, or your own module:function"
)

GameName = Annotated[
    str | None,
    typer.Option("--game", metavar="GAME", help="Needed unless a player is a run or a policy."),
]
GameOptions = Annotated[
    list[str] | None,
    typer.Option(
        "--option", metavar="KEY=VALUE", help="A game option, such as num_players=3 or version=0."
    ),
]
Games = Annotated[
    int, typer.Option(help="Games in each match; raised until the seats share them evenly.")
]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same games.")]
Deterministic = Annotated[
    bool | None,
    typer.Option(
        "--deterministic/--sample",
        help="Whether policies play their likeliest move, or sample.",
        show_default="sample only in a game with secrets",
    ),
]
Workers = Annotated[
    int | None, typer.Option(min=1, help="How many jobs run at once. [default: fill every core]")
]
Processes = Annotated[int, typer.Option(min=1, help="Processes; results do not vary.")]
JsonFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write JSON to this file; - prints it.")
]
RayAddress = Annotated[
    str | None,
    typer.Option("--ray", metavar="ADDRESS", help="Run on the Ray cluster at HOST:PORT."),
]


def parse_options(pairs: Iterable[str] | None, flag: str = "--option") -> dict[str, Any]:
    """Game options from `KEY=VALUE` texts, such as `play_on=true`, `suns=[3,9]` or `suns=3,9`."""
    options: dict[str, Any] = {}
    for pair in pairs or ():
        unquoted = re.sub("['\"]", "", pair)  # Windows' shell passes single quotes on
        key, listed = parse_setting(flag, unquoted, "num_players=3", "[{}]")
        if key in options:
            raise ValueError(f"the option {short_repr(key)} is given twice")
        with listed.blaming():
            values = plain(listed.data)
        if not values:
            raise ValueError(f"{flag} takes KEY=VALUE, and {short_repr(pair)} has no value")
        options[key] = values[0] if len(values) == 1 else values
    return options


def game_from(
    name: str | None, pairs: Iterable[str] | None, players: Sequence[str] = (), **unless_given: Any
) -> Game:
    """The game asked for. The first run or policy among `players` supplies what is left unsaid."""
    options = unless_given | parse_options(pairs)
    for player in players:
        if (own := trained_on(player)) and (name is None or canonical_name(name) == own.name):
            options = {"version": own.version} | options
            with suppress(ValueError):  # a clash: the policy's own refusal will say more
                return load(
                    own.name, **changed_options(own) | {"num_players": own.num_players} | options
                )
            return load(own.name, **options)
    if name is None:
        check_known(players)
        raise ValueError("say which game with --game; `pyramid-envs list` names them")
    return load(name, **options)


def check_known(players: Iterable[str]) -> None:
    for player in players:
        if not (is_bot_name(player) or is_path(player) or _names_a_class(player)):
            raise no_such_player(player)


def player_from(text: str, game: Game) -> BotSpec:
    """What `make_bot` needs. Only here, on the command line, may a text name code to run."""
    if is_bot_name(text) or is_path(text) or not _names_a_class(text):
        return text
    module, _, name = text.partition(":")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        maker = getattr(importlib.import_module(module.removesuffix(".py")), name)
        parameters = inspect.signature(maker).parameters
        bot = maker(game=game) if "game" in parameters else maker()
    except Exception as error:
        raise ValueError(f"cannot make the bot {text}: {type(error).__name__}: {error}") from error
    if not (is_bot(bot) or hasattr(bot, "value_network")) and network_of(bot) is None:
        raise ValueError(f"{text} is not a bot: it has no act(state) or act_batch method")
    return bot


def is_path(player: str) -> bool:
    return bool(player) and not is_bot_name(player) and Path(player).exists()


@contextmanager
def resumable(out: Path) -> Iterator[None]:
    """Let Ctrl-C and SIGTERM both stop the work in good order, and say how to go on."""
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        typer.echo(f"Stopped. The work so far is in {out}; the same command carries on.", err=True)
        raise typer.Exit(130) from None
    finally:
        signal.signal(signal.SIGTERM, usual)


def _names_a_class(text: str) -> bool:
    return re.fullmatch(r"\w[\w.-]*:[^\W\d]\w*", text) is not None
