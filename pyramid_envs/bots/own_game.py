"""The game that a player was trained for, and so the version that a game's bare name means."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pyramid_envs.bots.models import network_of
from pyramid_envs.bots.names import is_bot_name, policy_in
from pyramid_envs.engine.game import Game, as_game, canonical_name
from pyramid_envs.nn.policy_file import load_policy
from pyramid_envs.nn.transfer import PREFIX


def game_for(game: Game | str, players: Iterable[Any], **options: Any) -> Game:
    """Like `as_game`, but a name without a version takes that of the first player made for it.

    A player may also be a list or a mapping of players. One under `transfer:` has no say.
    """
    if isinstance(game, str) and options.get("version") is None:
        staying = (one for one in _each(players) if not (isinstance(one, str) and PREFIX in one))
        theirs = filter(None, map(trained_on, staying))
        versions = (own.version for own in theirs if own.name == canonical_name(game))
        options["version"] = next(versions, None)
    return as_game(game, **options)


def trained_on(player: Any) -> Game | None:
    """The game of a run, a policy file, a search over one, a bot or a model, if it has one."""
    if isinstance(player, str | os.PathLike):
        path = policy_in(os.fspath(player))
        is_saved = path and not is_bot_name(path) and Path(path).exists()
        return load_policy(path).game if is_saved else None
    game = getattr(player, "game", None)
    env = getattr(player, "env", None) if network_of(player) is not None else None
    if game is None and env is not None and env.has_attr("game"):
        (game,) = env.get_attr("game", 0)
    return game if isinstance(game, Game) else None


def _each(players: Iterable[Any]) -> Iterable[Any]:
    for player in players:
        yield from player if isinstance(player, Mapping | list | tuple) else [player]
