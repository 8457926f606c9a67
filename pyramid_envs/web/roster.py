"""The bots that a page may ask for: the built-in ones, and the policies under one folder."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from itertools import islice
from pathlib import Path

from pyramid_envs.bots.factory import BOT_NAMES, is_bot_name, make_bot
from pyramid_envs.bots.names import OVER_A_POLICY, USERS_BOTS, WITH_A_BUDGET, policy_in
from pyramid_envs.bots.optimal import is_solvable
from pyramid_envs.engine.game import Game
from pyramid_envs.io.checks import short_repr
from pyramid_envs.nn.policy_file import FINAL_POLICY
from pyramid_envs.nn.transfer import PREFIX
from pyramid_envs.web.frames import PERSON

MAX_SIMULATIONS = 20_000
MAX_DEPTH = 4
MAX_FOLDERS = 2_000
MAX_POLICIES = 200

_SHIPPED = ("expert", "pretrained")


@dataclass(frozen=True)
class Roster:
    folder: Path  # absolute; the runs and policies under it can play

    def names_for(self, game: Game) -> list[str]:
        """The bots that can play this game."""
        built_in = [*BOT_NAMES, *USERS_BOTS]
        built_in += [f"{PREFIX}expert"] * bool(self.objection("expert", game))
        return [name for name in (*built_in, *self._policies()) if not self.objection(name, game)]

    def objection(self, name: str, game: Game) -> str | None:
        """Why this bot cannot play this game."""
        if name == "optimal" and is_solvable(game):  # making that one would solve the game
            return None
        try:
            spec = self.spec(name)
        except ValueError as error:
            return str(error)
        try:
            make_bot(spec, game)
        except (ValueError, OSError) as error:
            if not set(name.split(":")) & {*_SHIPPED}:
                return str(error).replace(f"{self.folder}{os.sep}", "")
            can_stand_in = PREFIX not in name and not self.objection(PREFIX + name, game)
            offer = f"; {PREFIX}{name} plays here with the same weights" if can_stand_in else ""
            return f"{name} was not trained for this game with these options{offer}"
        return None

    def spec(self, name: str) -> str:
        """What `make_bot` calls the bot that a page calls `name`."""
        if name in BOT_NAMES or name in USERS_BOTS:
            return name
        parts = WITH_A_BUDGET.fullmatch(name) or OVER_A_POLICY.fullmatch(name)
        assert parts
        if int(parts["budget"] or 0) > MAX_SIMULATIONS:
            raise ValueError(
                f"{short_repr(name)} is past the limit of {MAX_SIMULATIONS:,} simulations"
            )
        policy = parts.groupdict().get("policy")
        if policy is None or policy in (*_SHIPPED, "heuristic"):
            return name
        return name.removesuffix(policy) + self._path(policy)

    def edition(self, name: str) -> str:
        """It changes when the bot's views may have: with its policy file, or with a release."""
        path = Path(policy_in(self.spec(name)))
        if not path.is_absolute():
            return version("pyramid-envs")
        saved = (path / FINAL_POLICY if path.is_dir() else path).stat()
        return f"{version('pyramid-envs')} {saved.st_mtime_ns} {saved.st_size}"

    def _path(self, name: str) -> str:
        """However it is spelt, it must lie under the folder, with no link on the way."""
        path = Path(os.path.normpath(self.folder / os.path.expanduser(name)))  # noqa: PTH111
        with suppress(OSError, ValueError):
            is_inside = name and path.is_relative_to(self.folder) and path.exists()
            file = path / FINAL_POLICY if is_inside and path.is_dir() else path
            if is_inside and file.suffix == ".safetensors" and file.resolve() == file:
                return str(path)
        raise ValueError(
            f"there is no bot called {short_repr(name)}: choose a built-in one, such as mcts:500, "
            "or a run or policy under the folder where the server started"
        )

    def _policies(self) -> list[str]:
        """A finished run goes by its folder's name."""
        names = []
        for file in islice(self._policy_files(), MAX_POLICIES):
            is_run = file.name == FINAL_POLICY and file.parent != self.folder
            name = (file.parent if is_run else file).relative_to(self.folder).as_posix()
            names.append(f"./{name}" if is_bot_name(name) or name == PERSON else name)
        return sorted(names)

    def _policy_files(self) -> Iterator[Path]:
        """The nearest first. Hidden names and links, which may lead anywhere, are passed over."""
        folders = deque([(self.folder, 0)])
        for _ in range(MAX_FOLDERS):
            if not folders:
                return
            folder, depth = folders.popleft()
            with suppress(OSError):
                for path in sorted(folder.iterdir()):
                    if path.name.startswith((".", "__")) or path.is_symlink():
                        continue
                    if path.suffix == ".safetensors" and path.is_file():
                        yield path
                    elif depth < MAX_DEPTH and path.is_dir():
                        folders.append((path, depth + 1))
