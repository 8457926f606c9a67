"""The classes that configs and policy files may name: the libraries', ours and registered ones."""

import importlib
import inspect
import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

import sb3_contrib
import stable_baselines3
import torch
from stable_baselines3.common import buffers, torch_layers
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.sb2_compat.rmsprop_tf_like import RMSpropTFLike

from pyramid_envs.engine.game import Game
from pyramid_envs.io.checks import one_of, short_repr
from pyramid_envs.nn.registered import NETWORKS
from pyramid_training.board_cnn import BoardCnn
from pyramid_training.config.registries import ALGORITHMS
from pyramid_training.fact_policy import FactPolicy, ScaledObservations

_DISCRETE = {
    stable_baselines3: ("A2C", "DQN", "PPO"),
    sb3_contrib: ("ARS", "MaskablePPO", "QRDQN", "RecurrentPPO", "TRPO"),
    importlib.import_module("pyramid_training"): ("FastMaskablePPO",),  # it loads that on first use
}
_CONTINUOUS = "crossq", "ddpg", "sac", "td3", "tqc"


def algorithm_named(name: Any) -> type[BaseAlgorithm]:
    if isinstance(name, str) and name.lower() in _CONTINUOUS and name not in ALGORITHMS:
        raise ValueError(f"{name} takes continuous actions, and a game's are discrete")
    return _named("algorithm", name, _algorithms(), ALGORITHMS, BaseAlgorithm)


def policy_named(name: Any, algorithm: type[BaseAlgorithm] | None = None) -> type[BasePolicy]:
    """By the algorithm's own short names; or with no algorithm, by the name of its class."""
    if algorithm:
        known = {k: x for k, x in algorithm.policy_aliases.items() if "Input" not in k}
    else:
        aliases = (kind.policy_aliases.values() for kind in _algorithms().values())
        known = {policy.__name__: policy for policies in aliases for policy in policies}
    return _named("policy", name, known | {"FactPolicy": FactPolicy}, NETWORKS, BasePolicy)


def names_a_class(key: str) -> bool:
    return key == "activation_fn" or key.endswith("_class")


def class_named(key: str, name: Any) -> type:
    """The value of such a key."""
    if key == "features_extractor_class":
        ours = _by_name(torch_layers.FlattenExtractor, ScaledObservations, BoardCnn)
        return _named(
            "features extractor", name, ours, NETWORKS, torch_layers.BaseFeaturesExtractor
        )
    if key == "optimizer_class":
        optimizers = _by_name(*_subclasses(torch.optim, torch.optim.Optimizer), RMSpropTFLike)
        return _named("optimiser", name, optimizers, None, torch.optim.Optimizer)
    if key.endswith("buffer_class"):
        kinds = _by_name(*_subclasses(buffers, buffers.BaseBuffer))
        return _named("buffer", name, kinds, None, buffers.BaseBuffer)
    activations = {each: getattr(torch.nn, each) for each in torch.nn.modules.activation.__all__}
    return _named("activation", name, activations, NETWORKS, torch.nn.Module)


def parameters_of(kind: type) -> dict[str, inspect.Parameter]:
    """Those that a constructor takes by name, with those that its `**kwargs` pass on to a base."""
    found: dict[str, inspect.Parameter] = {}
    for base in (base for base in kind.__mro__[:-1] if "__init__" in vars(base)):
        _, *own = inspect.signature(vars(base)["__init__"]).parameters.values()
        named = [x for x in own if x.kind not in (x.VAR_KEYWORD, x.VAR_POSITIONAL)]
        found |= {x.name: x for x in named if x.name not in found}
        if not any(x.kind is x.VAR_KEYWORD for x in own):
            break
    return found


def with_game(kind: type, keywords: Mapping[str, Any], game: Game) -> dict[str, Any]:
    return {**keywords, "game": game} if "game" in parameters_of(kind) else {**keywords}


@cache
def _algorithms() -> dict[str, Any]:
    return {name: getattr(home, name) for home, names in _DISCRETE.items() for name in names}


def _named(what: str, name: Any, known: dict[str, Any], registry: Any, base: type) -> Any:
    """A name of the libraries' may be in any case, and begin as in code: `nn.ReLU`."""
    if not isinstance(name, str):
        raise ValueError(f"must be the name of a class, not {short_repr(name)}")
    if registry is not None and name in registry:
        if not issubclass(registry[name], base):
            raise ValueError(f"{name} is registered, but is no subclass of {base.__name__}")
        return registry[name]
    bare = re.sub(r"^(torch\.|th\.)?(nn|optim)\.", "", name).lower()
    for spelling, kind in known.items():
        if spelling.lower() == bare:
            return kind
    theirs = [] if registry is None else [x for x in registry if issubclass(registry[x], base)]
    try:
        return known[one_of(what, name, [*known, *theirs])]
    except ValueError as unknown:
        raise ValueError(f"{unknown}{'' if registry is None else registry.advice}") from None


def _subclasses(module: Any, base: type) -> Iterator[type]:
    members = (x for name, x in vars(module).items() if isinstance(x, type) and name[0] != "_")
    return (kind for kind in members if issubclass(kind, base) and kind is not base)


def _by_name(*kinds: type) -> dict[str, type]:
    return {kind.__name__: kind for kind in kinds}
