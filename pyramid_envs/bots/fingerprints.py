"""Telling whether a player is still the one that earned a stored result."""

import dis
import hashlib
from collections.abc import Iterable
from typing import Any, NoReturn

import numpy as np

from pyramid_envs.bots.base import Bot, BuiltInBot, is_bot
from pyramid_envs.bots.models import ModelBot, RecurrentBot, network_of
from pyramid_envs.bots.policies import PolicyBot
from pyramid_envs.bots.search import Search
from pyramid_envs.bots.text import TextBot
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import fingerprints_of
from pyramid_envs.nn.normaliser import Normaliser
from pyramid_envs.nn.policy import Policy
from pyramid_envs.nn.registered import RegisteredNetwork
from pyramid_envs.nn.value_network import ValueNetwork
from pyramid_envs.user_code.fingerprints import fingerprint


def bot_fingerprint(bot: Bot) -> str | None:
    """Of its code, arguments and weights."""
    essence = _essence(bot)
    if isinstance(essence, bytes):  # it has none of the user's code, and so no basis
        return hashlib.sha256(essence).hexdigest()[:16]
    return fingerprint(bot, type(bot).__module__, _essence)


def _essence(value: Any) -> Any:
    """Of our own objects, which a user's bot may hold too: no generator, and no cache."""
    if isinstance(value, PolicyBot):
        return _joined(tensor for layer in value.policy.actor for tensor in layer)
    if isinstance(value, ModelBot | RecurrentBot):
        return value.network, value.normaliser
    if isinstance(value, Search):
        simulations, evaluator, variety = value.settings
        if callable(evaluator) or isinstance(evaluator, RegisteredNetwork):
            return value.settings
        tensors = sorted(evaluator.tensors.items()) if evaluator else []
        return _joined([np.array(simulations), *dict(tensors).values()]) + variety.encode()
    if isinstance(value, TextBot):  # without its counts
        in_play = "asked", "unreadable", "_process", "_rng"
        return type(value), {key: x for key, x in vars(value).items() if key not in in_play}
    if isinstance(value, BuiltInBot):
        return value.name.encode()
    if isinstance(value, Game):
        return repr(value), fingerprints_of(value)
    if isinstance(value, RegisteredNetwork):
        return value.tensors, value.arguments, value.code_fingerprint or _cannot_be_taken()
    if isinstance(value, ValueNetwork | Policy):
        return value.tensors
    if not isinstance(value, type) and (network := network_of(value)) not in (None, value):
        return network, Normaliser.of(value)
    if is_bot(value) and hasattr(value, "__dict__") and (passing := _set_by_reset(value)):
        return type(value), {key: x for key, x in vars(value).items() if key not in passing}
    return value


def _set_by_reset(bot: Bot) -> set[str]:
    """The attributes that only last for a game, such as its generator."""
    code = getattr(getattr(bot, "reset", None), "__code__", None)
    steps = dis.get_instructions(code) if code else ()
    return {step.argval for step in steps if step.opname == "STORE_ATTR"}


def _joined(arrays: Iterable[Any]) -> bytes:
    return b"".join(array.tobytes() for array in arrays)


def _cannot_be_taken() -> NoReturn:
    raise TypeError("this network's code has no fingerprint")
