"""Telling whether a player is still the one that began a tournament."""

import hashlib
import inspect
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pyramid_envs.bots.base import Bot, BuiltInBot
from pyramid_envs.bots.networks.model import ModelBot, RecurrentBot
from pyramid_envs.bots.networks.policy import PolicyBot
from pyramid_envs.bots.searches.search import Search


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
