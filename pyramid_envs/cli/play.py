"""`pyramid-envs play`: who sits where. terminal.py plays the game."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from pyramid_envs.bots.base import Bot, prepare
from pyramid_envs.bots.factory import is_bot_name, make_bot
from pyramid_envs.cli import arguments
from pyramid_envs.cli.terminal import TerminalGame, check_savable
from pyramid_envs.engine.game import Game, canonical_name
from pyramid_envs.engine.internals import definition_of
from pyramid_envs.engine.records import Record, read_record
from pyramid_envs.engine.streams import sequence
from pyramid_envs.io.checks import short_repr, whole_number
from pyramid_envs.io.console import printable

PERSON = "human"  # what a record calls a seat that a person played
DEFAULT_BOT = "heuristic"
WATCHING_DELAY = 0.7


def play_command(
    name: Annotated[
        str | None,
        typer.Argument(metavar="GAME", help="Not needed with --continue, or against a policy."),
    ] = None,
    against: Annotated[
        list[str] | None,
        typer.Option(
            metavar="BOT",
            help=f"One for all the other seats, or one for each: {arguments.PLAYER_HELP}.",
            show_default=DEFAULT_BOT,
        ),
    ] = None,
    seats: Annotated[
        list[int] | None,
        typer.Option("--seat", metavar="N", help="A person's seat; repeat it.", show_default="0"),
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Seat nobody: the bots play.")] = False,
    options: arguments.GameOptions = None,
    resume: Annotated[
        Path | None, typer.Option("--continue", metavar="RECORD", help="Go on with a saved game.")
    ] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the record here on leaving.")
    ] = None,
    hint: Annotated[str, typer.Option(metavar="BOT", help="Who gives hints.")] = DEFAULT_BOT,
    seed: Annotated[int | None, typer.Option(min=0, help="Fixes the dice and the bots.")] = None,
    deterministic: arguments.Deterministic = None,
    delay: Annotated[
        float | None,
        typer.Option(
            min=0,
            max=3600,
            metavar="SECONDS",
            help="The pause after each decision with --watch.",
            show_default=f"{WATCHING_DELAY} in a terminal",
        ),
    ] = None,
) -> None:
    """Play against bots and policies, or watch them play."""
    if watch and seats:
        raise ValueError("--watch seats nobody, so it takes no --seat")
    if save:
        check_savable(save, [resume] if resume else [])
    people, typed = [] if watch else seats, [*(against or []), hint]
    if resume:
        state, players = _continued(resume, name, options)
    else:
        state, players = _new_game(name, options or [], people, against or []).new_state(), None
    game = state.game
    players = _seating(game, people, against or [], players)
    root = sequence(seed)

    def bot_called(player: str, place: int) -> Bot:
        spec = arguments.player_from(player, game) if player in typed else _recorded(player)
        own_seed = int(sequence(root, 1, place).generate_state(1)[0])
        bot = make_bot(spec, game, own_seed, deterministic=deterministic)
        prepare(bot, game, own_seed)
        return bot

    bots = {seat: bot_called(who, seat) for seat, who in enumerate(players) if who != PERSON}
    if delay is None:
        delay = WATCHING_DELAY if sys.stdout.isatty() else 0
    adviser = bot_called(hint, len(players))
    files = [file for file in (resume, save) if file]
    session = TerminalGame(state, players, bots, adviser, sequence(root, 0), delay, files)
    try:
        session.run()
    finally:
        if save:
            session.save(save)


def _new_game(
    name: str | None, options: list[str], people: list[int] | None, against: list[str]
) -> Game:
    """Unless the options say how many play, there are seats enough for everyone named."""
    if name is None and not any(Path(player).exists() for player in against):
        arguments.check_known(against)
        raise ValueError("say which game to play; `pyramid-envs list` names them")
    game = arguments.game_from(name, options, against)
    taken = {0} if people is None else set(people)
    needed = max(len(taken) + len(against), max(taken, default=0) + 1)
    if game.num_players < needed <= definition_of(game).max_players:
        if "num_players" not in arguments.parse_options(options):
            return arguments.game_from(name, [*options, f"num_players={needed}"], against)
    return game


def _continued(path: Path, name: str | None, options: list[str] | None) -> Record:
    if options:
        raise ValueError("a saved game keeps its options, so --continue takes no --option")
    state, players = read_record(path)
    if name is not None and canonical_name(name) != state.game.name:
        raise ValueError(f"{path} is a game of {state.game.name}, not {canonical_name(name)}")
    return Record(state, players and [printable(player) for player in players])


def _recorded(player: str) -> str:
    """A name from a record. It is never imported as code, as one that was typed may be."""
    if not (is_bot_name(player) or Path(player).exists()):
        raise ValueError(
            f"cannot seat the record's {short_repr(player)}; name the bots with --against"
        )
    return player


def _seating(
    game: Game, people: list[int] | None, against: list[str], before: list[str] | None
) -> list[str]:
    """Each seat's player. What the command leaves unsaid stays as it was `before`."""
    seats = range(game.num_players)
    before = before or [PERSON, *[DEFAULT_BOT] * (game.num_players - 1)]
    if people is None:
        people = [seat for seat in seats if before[seat] == PERSON]
    for seat in people:
        whole_number("--seat", seat, 0, game.num_players - 1)
    others = [seat for seat in seats if seat not in people]
    if not against:
        against = [DEFAULT_BOT if before[seat] == PERSON else before[seat] for seat in others]
    elif len(against) == 1 and others:
        against = against * len(others)
    if len(against) != len(others):
        raise ValueError(
            f"seats left for bots: {len(others)} of {game.num_players}, but --against names "
            f"{len(against)}; give one bot for all of them, or one for each"
        )
    bots = dict(zip(others, against, strict=True))
    return [bots.get(seat, PERSON) for seat in seats]
