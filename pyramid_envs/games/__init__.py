"""The table of games: our five, those that packages announce, and those that users register."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from pyramid_envs.kit import GameDefinition

OURS = {  # for each name, the folder that holds each of its versions
    "snowman_meltdown": {0: "snowman_meltdown"},
    "snowball_fight": {0: "snowball_fight"},
    "snowman": {0: "snowman"},
    "freeze_tag": {0: "freeze_tag"},
    "martianopoly": {0: "martianopoly"},
}


@dataclass(frozen=True, eq=False)
class Registration:
    """Registering a game again makes a new one, which shares nothing with the old."""

    definition: GameDefinition[Any]
    plain: bool = False  # whether its rules run as plain Python


# For each name and version, a game or a function that imports it when it is first loaded.
GAMES: dict[str, dict[int, Registration | Callable[[], Registration]]] = {}


def registration(name: str, version: int) -> Registration:
    found = GAMES[name][version]
    if not isinstance(found, Registration):
        found = GAMES[name][version] = found()
    return found


def _from_folder(folder: str) -> Registration:
    return Registration(pkgutil.resolve_name(f"{__name__}.{folder}:DEFINITION"))


for _name, _folders in OURS.items():
    GAMES[_name] = {version: partial(_from_folder, folder) for version, folder in _folders.items()}
