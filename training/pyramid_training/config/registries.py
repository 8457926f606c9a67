"""Registering a user's classes, so that a config can name them without importing anything."""

from typing import Any

from pyramid_envs.io.checks import short_repr
from pyramid_envs.io.extras import require
from pyramid_envs.nn.registered import NETWORKS
from pyramid_envs.parallel.installed import LIBRARIES
from pyramid_envs.user_code.registry import Registry

ALGORITHMS = Registry("algorithm", "pyramid_training.register_algorithm")
CALLBACKS = Registry("callback", "pyramid_training.register_callback")


def register_network(name: str, network: type) -> None:
    """Let configs and policy files name a torch module of your own.

    Args:
        name: Up to 100 letters, digits and `_.-`. Registering it again replaces the class.
        network: A subclass of `torch.nn.Module`. For TD it is a value network, made as
            `network(game, **td.network_kwargs)`. For `algorithm: sb3` it is a policy, a features
            extractor or an activation, and gets the game if it has a parameter called `game`.

    Examples:
        >>> register_network("board_cnn", BoardCnn)
    """
    NETWORKS.add(name, checked_network(network))


def register_algorithm(name: str, algorithm: type) -> None:
    """Let `sb3.class` in a config name a stable-baselines3 algorithm of your own.

    Args:
        name: Up to 100 letters, digits and `_.-`. Registering it again replaces the class.
        algorithm: A subclass of any of that library's algorithms. It learns with masks if it is a
            `MaskablePPO`, or if its `predict` takes `action_masks`.
    """
    base = "stable_baselines3.common.base_class", "BaseAlgorithm"
    ALGORITHMS.add(name, _subclass("an algorithm", algorithm, *base))


def register_callback(name: str, callback: type) -> None:
    """Let `callbacks` in a config name a stable-baselines3 callback.

    Args:
        name: Up to 100 letters, digits and `_.-`. Registering it again replaces the class.
        callback: A subclass of `BaseCallback`. Each start of a run makes a new one, with the
            config's keywords, and with the game if it has a parameter called `game`.
    """
    base = "stable_baselines3.common.callbacks", "BaseCallback"
    CALLBACKS.add(name, _subclass("a callback", callback, *base))


def is_users_class(kind: type) -> bool:
    return kind.__module__.partition(".")[0] not in LIBRARIES


def checked_network(network: Any) -> Any:
    return _subclass("a network", network, "torch.nn", "Module")


def _subclass(what: str, kind: Any, module: str, base: str) -> Any:
    wanted = getattr(require(module, "train", "training"), base)
    if not (isinstance(kind, type) and issubclass(kind, wanted)):
        raise ValueError(f"{what} must be a subclass of {module}.{base}, not {short_repr(kind)}")
    return kind
