"""Registering a game: in our own table, and under the ids of PettingZoo and Gymnasium."""

import os
import re
import warnings
from collections.abc import Callable
from functools import partial
from importlib import metadata
from typing import Any

import gymnasium
import pettingzoo

from pyramid_envs.engine.fingerprints import game_fingerprints
from pyramid_envs.engine.game import as_name
from pyramid_envs.games import GAMES, OURS, Registration
from pyramid_envs.io.checks import flag, short_repr
from pyramid_envs.kit.definition import GameDefinition
from pyramid_envs.parallel.registrations import share
from pyramid_envs.user_code.copying import copy_with_globals
from pyramid_envs.user_code.importing import import_module

ENTRY_POINTS = "pyramid_envs.games"
PLAIN_VARIABLE = "PYRAMID_ENVS_PLAIN"

listeners: list[Callable[[str], None]] = []  # each is told the name of a game that is registered


def register(name: str, definition: GameDefinition[Any], *, plain: bool = False) -> None:
    """Add a game of your own, so that every environment, bot, learner and command can use it.

    The globals that the game's functions read are copied as they are now. After changing one,
    register the game again.

    Args:
        name: A name such as `"connect_four"`. If you have registered it before, the new
            definition replaces the old one. The game's id is `pyramid/NAME-v0`.
        definition: The game's `pyramid_envs.kit.GameDefinition`.
        plain: Run the rules as plain Python instead of compiling them, so that `print` and
            a debugger work in them.

    Raises:
        ValueError: If the name is malformed, or is that of a built-in game.
    """
    name = _free_name(name)
    if not isinstance(definition, GameDefinition):
        raise ValueError(
            f"a game is registered with a GameDefinition, not {short_repr(definition)}"
        )
    plain = flag("plain", plain) or os.environ.get(PLAIN_VARIABLE, "0") not in ("", "0")
    copied = copy_with_globals(definition)
    _register(name, Registration(copied, plain, game_fingerprints(definition)))


def _register(name: str, game: Registration) -> None:
    _add(name, game)
    share(f"the game {name}", partial(_register, name, game))
    for listener in listeners:
        listener(name)


def register_installed_games() -> None:
    """Ours, and those of other packages. None is imported until it is loaded."""
    for name in OURS:
        _give_ids(name)
    for point in metadata.entry_points(group=ENTRY_POINTS):
        try:
            name = _free_name(point.name)
        except ValueError as error:
            warnings.warn(f"the entry point {point.value} is left out: {error}", stacklevel=1)
        else:
            _add(name, partial(_from_entry_point, name, point))


def _free_name(given: object) -> str:
    name = as_name(given) if isinstance(given, str) else ""
    if not re.fullmatch("[a-z][a-z0-9_]{0,59}", name):
        raise ValueError(f"a game's name is like 'connect_four', not {short_repr(given)}")
    if name in OURS:
        raise ValueError(f"{name} is a built-in game: choose another name")
    return name


def _from_entry_point(name: str, point: metadata.EntryPoint) -> Registration:
    """It names a module that registers the game, or else a GameDefinition."""
    module = import_module(point.module)
    if point.attr:
        register(name, getattr(module, point.attr, None))  # type: ignore[arg-type]
    if not isinstance(found := GAMES[name][0], Registration):
        raise ValueError(f"the entry point {point.value} does not register a game called {name}")
    return found


def _add(name: str, game: Registration | Callable[[], Registration]) -> None:
    is_new = name not in GAMES
    GAMES[name] = {0: game}
    if is_new:
        _give_ids(name)


def _give_ids(name: str) -> None:
    for version in GAMES[name]:
        env_id, game = f"pyramid/{name}-v{version}", {"game": name, "version": version}
        pettingzoo.register("aec", env_id, "pyramid_envs.envs.aec:GameEnv", kwargs=game)
        if name not in OURS:  # which have no simultaneous moves
            parallel = "pyramid_envs.envs.parallel:ParallelGameEnv"
            pettingzoo.register("parallel", env_id, parallel, kwargs=game)
        gymnasium.register(
            env_id,
            entry_point="pyramid_envs.envs.single_seat:make",
            vector_entry_point="pyramid_envs.envs.vector:GameVectorEnv",
            kwargs=game,
            # The env checks call order itself, and wrappers would hide `action_masks`.
            order_enforce=False,
            disable_env_checker=True,
        )
