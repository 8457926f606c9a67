"""The games. Each is imported when it is first loaded."""

import pkgutil
from typing import Any

from pyramid_envs.kit import GameDefinition

GAMES = {  # for each name, the folder that holds each of its versions
    "snowman_meltdown": {0: "snowman_meltdown"},
    "snowball_fight": {0: "snowball_fight"},
    "snowman": {0: "snowman"},
    "freeze_tag": {0: "freeze_tag"},
    "martianopoly": {0: "martianopoly"},
}


def definition(name: str, version: int) -> GameDefinition[Any]:
    return pkgutil.resolve_name(f"{__name__}.{GAMES[name][version]}:DEFINITION")
