"""Arguments that several commands share: a game, its options, and players."""

import importlib
import inspect
import json
import re
import signal
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from pyramid_envs.bots.factory import BotSpec, is_built_in, no_such_player
from pyramid_envs.bots.model import network_of
from pyramid_envs.bots.policy_file import load_policy
from pyramid_envs.engine.game import Game, canonical_name
from pyramid_envs.support.checks import shown

PLAYER_HELP = (
    "random, heuristic, mcts[:simulations], optimal, pretrained, a run folder, a policy file, "
    "or your own module:Class"
)
MAX_OPTION_LENGTH = 2_000

GameName = Annotated[
    str | None,
    typer.Option("--game", metavar="GAME", help="Needed unless a player is a run or a policy."),
]
GameOptions = Annotated[
    list[str] | None,
    typer.Option("--option", metavar="KEY=VALUE", help="A game option, such as num_players=3."),
]
Games = Annotated[
    int, typer.Option(help="Games in each match; raised until the seats share them evenly.")
]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same games.")]
Deterministic = Annotated[
    bool,
    typer.Option(
        "--deterministic/--sample", help="Whether policies play their likeliest move, or sample."
    ),
]
Workers = Annotated[
    int | None, typer.Option(min=1, help="How many jobs run at once. [default: fill every core]")
]
RayAddress = Annotated[
    str | None,
    typer.Option("--ray", metavar="ADDRESS", help="Run on the Ray cluster at HOST:PORT."),
]


def parse_options(pairs: Iterable[str] | None) -> dict[str, Any]:
    """Game options from `KEY=VALUE` texts, such as `play_on=true` and `suns=[3,9]`."""
    options: dict[str, Any] = {}
    for pair in pairs or ():
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not (key and equals and value):
            raise ValueError(f"--option takes KEY=VALUE, such as num_players=3, not {shown(pair)}")
        if key in options:
            raise ValueError(f"the option {shown(key)} is given twice")
        if len(value) > MAX_OPTION_LENGTH or value.count("[") > 100:
            raise ValueError(
                f"the option {shown(key)} is past the limit of {MAX_OPTION_LENGTH:,} characters "
                "or 100 lists"
            )
        options[key] = _option_value(key, value)
    return options


def game_from(name: str | None, pairs: Iterable[str] | None, players: Sequence[str] = ()) -> Game:
    """The game asked for. The first run or policy among `players` supplies what is left unsaid."""
    options = parse_options(pairs)
    for player in players:
        if is_path(player):
            trained_on = load_policy(player).game
            if name is None or canonical_name(name) == trained_on.name:
                with suppress(ValueError):  # a clash: the policy's own refusal will say more
                    return Game(trained_on.name, trained_on.version, trained_on.options | options)
                return Game(trained_on.name, trained_on.version, options)
    if name is None:
        check_known(players)
        raise ValueError("say which game with --game; `pyramid-envs list` names them")
    return Game(name, 0, options)


def check_known(players: Iterable[str]) -> None:
    for player in players:
        if not (is_built_in(player) or is_path(player) or _names_a_class(player)):
            raise no_such_player(player)


def player_from(text: str, game: Game) -> BotSpec:
    """What `make_bot` needs. Only here, on the command line, may a text name code to run."""
    if is_built_in(text) or is_path(text) or not _names_a_class(text):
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
    if not callable(getattr(bot, "act", None)) and network_of(bot) is None:
        raise ValueError(f"{text} is not a bot: it has no act(state) method")
    return bot


def is_path(player: str) -> bool:
    return bool(player) and not is_built_in(player) and Path(player).exists()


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


def _option_value(key: str, text: str) -> Any:
    """JSON, in which words need no quotes, and a list needs no outer brackets."""

    def as_json(token: re.Match[str]) -> str:
        word = token[0].strip("\"'")
        if re.fullmatch(r"[+-]?\d[\d_]*(\.\d*)?(e\d\d?)?", word, re.IGNORECASE):
            number = float(word.replace("_", ""))
            return json.dumps(int(number) if number.is_integer() else number)
        return word.lower() if word.lower() in ("true", "false", "null") else json.dumps(word)

    try:
        values = json.loads("[" + re.sub(r"[^][,\s]+", as_json, text) + "]")
    except ValueError:
        raise ValueError(f"cannot read the value {shown(text)} of the option {key}") from None
    return values[0] if len(values) == 1 else values
