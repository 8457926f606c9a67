"""A game in the terminal, between people and bots."""

import difflib
import io
import itertools
import shutil
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pyramid_envs.bots.base import Bot, ask
from pyramid_envs.engine.internals import definition_of, moves_of, replayed
from pyramid_envs.engine.record_format import save_record
from pyramid_envs.engine.records import tidy_move
from pyramid_envs.engine.scenes import scenes
from pyramid_envs.engine.state import State
from pyramid_envs.engine.streams import sequence
from pyramid_envs.io.checks import short_repr
from pyramid_envs.io.file_kinds import RECORD, check_writable
from pyramid_envs.kit.position import CHANCE

HELP = "Type a move's number or name, or: hint, undo, save [FILE], board, help, quit."
_CLEAR = "\033[H\033[2J\033[3J"  # the screen, and what has scrolled off it


@dataclass
class TerminalGame:
    state: State
    players: list[str]
    bots: dict[int, Bot]  # by seat; people have the other seats
    adviser: Bot
    dice: np.random.SeedSequence
    delay: float  # after each decision, when only bots play
    files: list[Path]  # this game's records; a bare `save` goes to the last
    looking: int | None = None  # the person who has the screen, where several keep secrets

    def run(self) -> None:
        """Until the game ends, or a person leaves."""
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(errors="replace")
        seating = ", ".join(f"p{seat} is {player}" for seat, player in enumerate(self.players))
        print(f"{definition_of(self.state.game).title}: {seating}")
        if not self._only_bots:
            print(HELP)
        while (seat := self.state.current_player) is not None:
            if seat == CHANCE:
                self._draw_chance()
            elif seat in self.bots:
                self._bot_decides(self.bots[seat])
            elif not self._person_decides():
                return
        print(f"\n{self.state}")

    def save(self, file: Path) -> None:
        check_savable(file, self.files)
        save_record(file, self.state, self.players)
        self.files.append(file)
        print(f"Saved to {file}")

    @property
    def _only_bots(self) -> bool:
        return len(self.bots) == len(self.players)

    def _draw_chance(self) -> None:
        """Each move of the game has its own draw, so undoing a move does not change the dice."""
        rng = np.random.default_rng(sequence(self.dice, len(moves_of(self.state))))
        self.state.sample_chance(rng)
        self._tell("chance")

    def _play(self, move: str) -> None:
        mover = f"p{self.state.current_player}"
        self.state.play(move)
        if self.looking is not None and self.state.current_player != self.looking:
            self._clear_screen()
        self._tell(mover)

    def _tell(self, mover: str) -> None:
        print(f"{mover}: {self._seen.history[-1]}")

    def _clear_screen(self) -> None:
        self.looking = None
        print(_CLEAR, end="", flush=True)

    @property
    def _people(self) -> list[int]:
        return [seat for seat in range(len(self.players)) if seat not in self.bots]

    @property
    def _seen(self) -> State:
        """What may be shown now. Between the turns of several people, only what all can see."""
        if not (self.state.game.has_secrets and (people := self._people)):
            return self.state
        return self.state.seen_by(people[0] if len(people) == 1 else self.looking)

    def _choice_of(self, bot: Bot) -> str:
        return self.state.action_name(ask(bot, self.state))

    def _bot_decides(self, bot: Bot) -> None:
        if self._only_bots:
            print(f"\n{self.state}", flush=True)
            time.sleep(self.delay)
        self._play(self._choice_of(bot))

    def _person_decides(self) -> bool:
        """Ask until the position changes. False if the person leaves instead."""
        seat = self.state.current_player
        if self.state.game.has_secrets and len(self._people) > 1 and self.looking != seat:
            if self._typed(f"p{seat}, press Enter when nobody else is looking. ") is None:
                return False
            self.looking = seat
        self._show_choices()
        length = len(moves_of(self.state))
        while len(moves_of(self.state)) == length:
            if (typed := self._typed(f"p{seat}> ")) is None:
                return False
            try:
                self._obey(typed)
            except (ValueError, OSError, RuntimeError) as error:  # a bot's errors too
                print(error)
        return True

    def _typed(self, prompt: str) -> str | None:
        """None if the person leaves."""
        try:
            typed = input(prompt).strip("\ufeff").strip()
        except EOFError:
            print()
            return None
        return None if typed.lower() in ("quit", "exit") else typed

    def _obey(self, typed: str) -> None:
        match tidy_move(typed).split():
            case ["hint"]:
                print(f"Hint: {self._choice_of(self.adviser)}")
            case ["undo"]:
                self._undo()
            case ["save"]:
                self.save(self.files[-1] if self.files else _unused_file(self.state.game.name))
            case ["save", *_]:
                self.save(Path(typed[len("save") :].strip().strip("\"'")).expanduser())
            case ["board"]:
                self._show_choices()
            case ["help"] | ["?"] | []:
                print(HELP)
            case _:
                self._play(_move_meant(typed, self.state.legal_moves()))

    def _show_choices(self) -> None:
        print(f"\n{self._seen}\n{_menu(self.state.legal_moves())}")

    def _undo(self) -> None:
        """Go back to the last decision that a person made."""
        movers = [scene.state.current_player for scene in scenes(self.state)][:-1]
        asked = [made for made, seat in enumerate(movers) if seat not in (CHANCE, *self.bots)]
        if not asked:
            raise ValueError("There is no move to undo.")
        if self.looking is not None:
            self._clear_screen()
        print(f"Took back {self._seen.history[asked[-1]]}")
        self.state = replayed(self.state.game, moves_of(self.state)[: asked[-1]])


def check_savable(file: Path, own: list[Path]) -> None:
    """A game may replace only its `own` records."""
    if file.is_dir() or not file.parent.is_dir():
        raise ValueError(f"cannot write {file}: name a file in a folder that exists")
    if file.exists() and file.stat().st_size and file.resolve() not in map(Path.resolve, own):
        raise ValueError(f"{file} exists, and is not this game's record: choose another name")
    check_writable(file, RECORD)


def _numbered(moves: list[str]) -> dict[str, str]:
    """From 1; but where the names are numbers themselves, by those."""
    if all(map(str.isdecimal, moves)):
        return {move: move for move in moves}
    return {str(number): move for number, move in enumerate(moves, 1)}


def _menu(moves: list[str]) -> str:
    """In as many columns as the terminal holds."""
    entries = [f"{number:>3}) {move}" for number, move in _numbered(moves).items()]
    width = max(map(len, entries)) + 2
    columns = max(1, shutil.get_terminal_size().columns // width)
    rows = (entries[first : first + columns] for first in range(0, len(entries), columns))
    return "\n".join("".join(entry.ljust(width) for entry in row).rstrip() for row in rows)


def _move_meant(typed: str, moves: list[str]) -> str:
    name = tidy_move(typed)
    known = {tidy_move(move): move for move in moves} | _numbered(moves)
    if name in known:
        return known[name]
    nearest = difflib.get_close_matches(name[:100], [*moves, "hint", "undo", "save", "quit"], 1)
    guess = f" Did you mean {nearest[0]}?" if nearest else ""
    first, *_, last = [*_numbered(moves)] * 2
    raise ValueError(
        f"{short_repr(typed)} is not a legal move.{guess} Type {first} to {last}, a name, or help."
    )


def _unused_file(game: str) -> Path:
    files = (Path(f"{game}-{n}.json" if n > 1 else f"{game}.json") for n in itertools.count(1))
    return next(file for file in files if not file.exists())
