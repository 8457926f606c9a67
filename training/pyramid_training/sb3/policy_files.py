"""Any model's policy as a file that holds no code, and back."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import torch
from gymnasium import spaces
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.utils import ConstantSchedule

from pyramid_envs.bots.factory import make_bot
from pyramid_envs.bots.own_game import game_for, trained_on
from pyramid_envs.engine.game import Game
from pyramid_envs.envs.common import observation_box
from pyramid_envs.io.checks import as_path, short_repr
from pyramid_envs.io.file_kinds import POLICY, check_replaceable
from pyramid_envs.io.yaml_file import Document
from pyramid_envs.nn import policy_file
from pyramid_envs.nn.normaliser import Normaliser
from pyramid_envs.nn.policy import Policy
from pyramid_envs.nn.registered import NETWORKS, Sb3Policy
from pyramid_envs.nn.transfer import SavedPolicy
from pyramid_envs.nn.value_network import check_tensors
from pyramid_envs.user_code.fingerprints import Fingerprints
from pyramid_training.compute.generators import seeded_torch
from pyramid_training.compute.saving import as_arrays, as_tensors
from pyramid_training.config.classes import class_named, names_a_class, parameters_of, policy_named
from pyramid_training.config.registries import is_users_class
from pyramid_training.config.sb3_settings import network_fingerprints, policy_arguments
from pyramid_training.sb3.mlp import is_plain, plain_policy, set_weights

_ONLY_FOR_LEARNING = "optimizer_class", "optimizer_kwargs"
# These only set the first weights, or shapes that are compared anyway.
_SEEN_IN_THE_WEIGHTS = "ortho_init", "log_std_init", "net_arch", "facts", "game"
_KEPT_AS_ATTRIBUTES = "activation_fn", "features_extractor_class", "share_features_extractor"
_WEIGHT_OF_STATISTICS = 100_000  # in observations, so that the first few do not replace them


def save_policy(
    model: BaseAlgorithm, path: str | os.PathLike[str], game: Game | str | None = None
) -> None:
    """Write a model's policy as a file that holds no code, and that can be given as a bot.

    If the actor and the critic are plain MLPs, the file plays without torch. Any other policy needs
    the `train` extra, and a class of your own must be registered where the file is played. The
    statistics of a `VecNormalize` are saved with it.

    Args:
        model: A model of any stable-baselines3 algorithm, or a `TD`.
        path: The file, usually ending in `.safetensors`. If it exists, it must be a policy file.
        game: The model's game. It is needed only if the model has no env.

    Examples:
        >>> save_policy(model, "mine.safetensors")
        >>> result = pe.evaluate("mine.safetensors", "freeze_tag")
    """
    if not isinstance(model, BaseAlgorithm):
        raise ValueError(f"save_policy takes a stable-baselines3 model, not {short_repr(model)}")
    if not (game := trained_on(model) if game is None else game_for(game, [model])):
        raise ValueError("this model has no env of ours, so say which game it plays, with game=")
    make_bot(model, game)  # refuses one that learnt behind a wrapper, or another game
    check_replaceable(as_path(path), POLICY)
    policy_file.save_policy(policy_of(model, game), path)


def policy_of(model: Any, game: Game) -> SavedPolicy:
    """For a file, at once."""
    if hasattr(model, "value_network"):  # TD
        return model.value_network()
    if plain := plain_policy(model, game):
        return plain
    kind, arguments = type(model.policy), _playing_arguments(model)
    recipe = {"policy": _name_of(kind, policy_named), "policy_kwargs": _as_json(arguments)}
    tensors, code = as_arrays(model.policy.state_dict()), network_fingerprints(kind, arguments)
    return Sb3Policy(game, tensors, recipe, Normaliser.of(model), code)


def rebuilt(saved: Sb3Policy) -> tuple[Any, Fingerprints]:
    """The torch policy, and the fingerprints of the user's classes in it."""
    game, kind = saved.game, policy_named(saved.recipe["policy"])
    document, given = Document(None, {(): ""}), saved.recipe["policy_kwargs"]
    arguments = policy_arguments(kind, given, document, ("policy_kwargs",), game)
    fixed: list[Any] = [observation_box(game), spaces.Discrete(game.num_actions)]
    if "lr_schedule" in parameters_of(kind):
        fixed.append(ConstantSchedule(0))
    try:
        with seeded_torch(0):
            network = kind(*fixed, **arguments)
    except Exception as error:
        raise ValueError(f"{kind.__name__} raised {error!r}") from error
    _take_tensors(network, saved)
    network.set_training_mode(False)
    return network, network_fingerprints(kind, arguments)


def start_from(saved: SavedPolicy, model: BaseAlgorithm) -> None:
    """Give a new model the weights of a saved policy, and its statistics."""
    normalizing = model.get_vec_normalize_env()
    moments = saved.normaliser.moments if isinstance(saved, Sb3Policy) else None
    if bool(moments) != bool(normalizing and normalizing.norm_obs):
        raise ValueError(
            f"it learnt {'with' if moments else 'without'} `normalize`, unlike this run"
        )
    if isinstance(saved, Sb3Policy):
        _check_same_recipe(saved, model)
        _take_tensors(model.policy, saved)
    elif isinstance(saved, Policy) and is_plain(model.policy):
        set_weights(model.policy, saved)
    else:
        raise ValueError("it is a plain actor and critic, and this run's policy is another kind")
    if normalizing and moments:
        running: Any = normalizing.obs_rms
        running.mean, running.var, running.count = moments.mean, moments.var, _WEIGHT_OF_STATISTICS
    follow_policy(model)


def follow_policy(model: BaseAlgorithm) -> None:
    """ARS keeps its weights apart from its policy's."""
    if isinstance(getattr(model, "weights", None), torch.Tensor):
        vars(model)["weights"] = torch.as_tensor(model.policy.parameters_to_vector()).to(
            model.device
        )


def _playing_arguments(model: BaseAlgorithm) -> dict[str, Any]:
    return {k: x for k, x in model.policy_kwargs.items() if k not in _ONLY_FOR_LEARNING}


def _check_same_recipe(saved: Sb3Policy, model: BaseAlgorithm) -> None:
    """Weights of the right shapes compute something else under another activation, say."""
    written = saved.recipe["policy_kwargs"], _as_json(_playing_arguments(model))
    keys = {*written[0], *written[1]} - {*_SEEN_IN_THE_WEIGHTS}

    def settings(policy: Any, given: dict[str, Any]) -> dict[str, Any]:
        usual = parameters_of(kind := type(policy))
        found = {k: given.get(k, usual[k].default if k in usual else None) or None for k in keys}
        found |= _as_json({key: getattr(policy, key, None) for key in _KEPT_AS_ATTRIBUTES})
        return {"policy": NETWORKS.name_of(kind) if is_users_class(kind) else "built in"} | found

    theirs, ours = map(settings, (saved.network, model.policy), written)
    for key in sorted(theirs):
        if theirs[key] != ours[key]:
            raise ValueError(f"its {key} is {theirs[key]}, and this run's is {ours[key]}")


def _take_tensors(network: torch.nn.Module, saved: Sb3Policy) -> None:
    check_tensors(saved.tensors, {k: tuple(x.shape) for k, x in network.state_dict().items()})
    network.load_state_dict(as_tensors(saved.tensors))


def _name_of(kind: type, look_up: Callable[[str], type]) -> str:
    """A class that is not registered goes by its own name, unless that means another."""
    name, found = NETWORKS.name_of(kind), kind
    with suppress(ValueError):
        found = look_up(name)
    if found is not kind:
        raise ValueError(f"{name} is the name of another class: register yours under a new one")
    return name


def _as_json(arguments: dict[str, Any]) -> dict[str, Any]:
    """With classes by name, and without the game, which is given afresh."""

    def plain(key: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {k: plain(k, x) for k, x in value.items() if not isinstance(x, Game)}
        if isinstance(value, type) and names_a_class(key):
            return _name_of(value, partial(class_named, key))
        try:
            return json.loads(json.dumps(value))
        except TypeError:
            raise ValueError(
                f"a policy file holds no code, so it cannot keep {key}={short_repr(value)}: "
                "give plain values, and classes only under activation_fn or a name like x_class"
            ) from None

    return plain("policy_kwargs", arguments)
