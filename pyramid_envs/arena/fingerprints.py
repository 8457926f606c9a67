"""Telling whether a player, or a user's game, is still the one that began a tournament."""

import hashlib
import inspect
import linecache
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pyramid_envs.bots.base import Bot, BuiltInBot
from pyramid_envs.bots.networks.model import ModelBot, RecurrentBot
from pyramid_envs.bots.networks.policy import PolicyBot
from pyramid_envs.bots.searches.search import Search
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.inside import definition_of
from pyramid_envs.engine.playouts import random_playouts
from pyramid_envs.games import OURS


def rules_fingerprint(game: Game) -> dict[str, str]:
    """For a user's game, a digest of the file with its rules and of how random games go."""
    if game.name in OURS:
        return {}
    source = linecache.getlines(definition_of(game).apply_action.__code__.co_filename)
    played = random_playouts(game, 100, seed=0)
    digest = hashlib.sha256(repr((source, played.moves, played.returns.tolist())).encode())
    return {"rules": digest.hexdigest()[:16]}


def fingerprint(bot: Bot) -> str:
    """A digest of a network's weights, a bot's name, or the file that defines a user's bot."""
    digest = hashlib.sha256()
    for part in _substance(bot):
        digest.update(part)
    return digest.hexdigest()[:16]


def _substance(bot: Bot) -> Iterator[bytes]:
    if isinstance(bot, PolicyBot):
        yield from (tensor.tobytes() for layer in bot.policy.actor for tensor in layer)
    elif isinstance(bot, ModelBot | RecurrentBot):
        yield from (tensor.cpu().numpy().tobytes() for tensor in bot.network.state_dict().values())
    elif isinstance(bot, Search):
        yield bot.substance()
    elif isinstance(bot, BuiltInBot):
        yield bot.name.encode()
    else:
        yield type(bot).__qualname__.encode()
        with suppress(TypeError, OSError):  # defined at a prompt
            yield Path(inspect.getfile(type(bot))).read_bytes()
