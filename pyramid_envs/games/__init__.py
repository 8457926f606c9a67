"""The table of games: our five, those that packages announce, and those that users register."""

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from pyramid_envs.kit import GameDefinition

# For each name, what its folder calls the definition of each version. The last is the default.
OURS = {
    "snowman_meltdown": ["DEFINITION"],
    "snowball_fight": ["DEFINITION"],
    "snowman": ["VERSION_0", "DEFINITION"],
    "freeze_tag": ["DEFINITION"],
    "martianopoly": ["VERSION_0", "DEFINITION"],
}


@dataclass(frozen=True, eq=False)
class Registration:
    """Registering a game again makes a new one, which shares nothing with the old."""

    definition: GameDefinition[Any]
    plain: bool = False  # whether its rules run as plain Python
    fingerprints: Mapping[str, str | None] = field(default_factory=dict)  # of a user's game


# For each name and version, a game or a function that imports it when it is first loaded.
GAMES: dict[str, dict[int, Registration | Callable[[], Registration]]] = {}


def registration(name: str, version: int) -> Registration:
    found = GAMES[name][version]
    if not isinstance(found, Registration):
        found = GAMES[name][version] = found()
    return found


def _from_folder(name: str, definition: str) -> Registration:
    return Registration(pkgutil.resolve_name(f"{__name__}.{name}:{definition}"))


for _name, _versions in OURS.items():
    GAMES[_name] = {n: partial(_from_folder, _name, each) for n, each in enumerate(_versions)}
