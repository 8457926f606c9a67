"""The bots that a page may ask for. A name is looked up in a list, and never opened or imported."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from pyramid_envs.bots.factory import BOT_NAMES, is_built_in
from pyramid_envs.bots.networks.policy_file import FINAL_POLICY, existing_policy
from pyramid_envs.bots.networks.shipped import expert_network, pretrained_policy
from pyramid_envs.bots.scripted.optimal import is_solvable
from pyramid_envs.engine.game import Game
from pyramid_envs.support.checks import shown

MAX_SIMULATIONS = 20_000
MAX_DEPTH = 4
MAX_FOLDERS = 2_000
MAX_POLICIES = 200

_WITH_BUDGET = re.compile(r"(?:mcts|expert):([0-9]{1,18})|search:([0-9]{1,18}):(.+)")
_EVALUATORS = ("heuristic", "expert", "pretrained")


@dataclass(frozen=True)
class Roster:
    folder: Path  # absolute; the runs and policies under it can play

    def names_for(self, game: Game) -> list[str]:
        """The bots that can play this game."""
        fits = {
            "optimal": is_solvable(game),
            "pretrained": _succeeds(pretrained_policy, game),
            "expert": _succeeds(expert_network, game),
        }
        built_in = [name for name in BOT_NAMES if fits.get(name, True)]
        found = self._policies().items()
        return built_in + [name for name, path in found if _succeeds(existing_policy, path, game)]

    def spec(self, name: str) -> str:
        """What `make_bot` calls the bot that a page calls `name`."""
        if name in BOT_NAMES:
            return name
        if not (parts := _WITH_BUDGET.fullmatch(name)):
            return self._path(name)
        if int(parts[1] or parts[2]) > MAX_SIMULATIONS:
            raise ValueError(f"{shown(name)} is past the limit of {MAX_SIMULATIONS:,} simulations")
        if parts[3] is None or parts[3] in _EVALUATORS:
            return name
        return f"search:{parts[2]}:{self._path(parts[3])}"

    def _path(self, name: str) -> str:
        if path := self._policies().get(name):
            return str(path)
        raise ValueError(
            f"there is no bot called {shown(name)}: choose a built-in one, such as mcts:500, "
            "or a run or policy under the folder where the server started"
        )

    def _policies(self) -> dict[str, Path]:
        """A finished run goes by its folder's name."""
        found = {}
        for file in islice(self._policy_files(), MAX_POLICIES):
            is_run = file.name == FINAL_POLICY and file.parent != self.folder
            name = (file.parent if is_run else file).relative_to(self.folder).as_posix()
            found[f"./{name}" if is_built_in(name) or name == "human" else name] = file
        return dict(sorted(found.items()))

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


def _succeeds(load: Callable[..., object], *arguments: object) -> bool:
    try:
        load(*arguments)
    except (ValueError, OSError):
        return False
    return True
