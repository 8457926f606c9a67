"""Policy files: safetensors weights, with what they are for in the header."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from pyramid_envs.engine.fingerprints import INPUTS, RULES
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import fingerprints_of
from pyramid_envs.io.checks import as_path, check_format_version, one_of, whole_number
from pyramid_envs.io.checksummed import Tensors, read_tensors, write_tensors
from pyramid_envs.io.console import printable
from pyramid_envs.io.file_kinds import POLICY, check_kind
from pyramid_envs.nn.crafted import MAX_WIDTH, CraftedNetwork, crafted_shapes
from pyramid_envs.nn.dense import MAX_UNITS, DenseNetwork, dense_shapes
from pyramid_envs.nn.normaliser import Moments, Normaliser
from pyramid_envs.nn.policy import ACTIVATIONS, Layers, Policy, action_facts
from pyramid_envs.nn.registered import RegisteredNetwork, Sb3Policy
from pyramid_envs.nn.transfer import PREFIX, SavedPolicy, fitted
from pyramid_envs.nn.value_network import (
    Shapes,
    check_finite,
    check_tensors,
)
from pyramid_envs.user_code.fingerprints import Fingerprints, changed

HEADER_KEY = "pyramid-envs policy"
FORMAT_VERSION = 4
MAX_BYTES = 2**30
FINAL_POLICY = "policy.safetensors"
_MEAN, _VARIANCE = "normalize.mean", "normalize.var"

Built = TypeVar("Built")


def write_weights(
    path: str | os.PathLike[str], game: Game, header: dict[str, Any], tensors: Tensors
) -> None:
    """Write a policy file of any kind. The format's version and the game join the header."""
    try:
        for name, tensor in tensors.items():
            check_finite(name, tensor)
    except ValueError as error:
        raise ValueError(f"{path} was not written, since {error}") from None
    purpose = {"game": game.name, "version": game.version, "options": game.options}
    text = json.dumps({"format_version": FORMAT_VERSION, **purpose, **header})
    write_tensors(path, HEADER_KEY, text, tensors)


def read_weights(
    path: str | os.PathLike[str], build: Callable[[Game, dict[str, Any], Tensors], Built]
) -> Built:
    """What `build` makes of a policy file, or a run folder's. Its errors are the file's fault."""
    file = _located(as_path(path))
    try:
        text, tensors = read_tensors(
            file, HEADER_KEY, checksum_optional=True
        )  # 0.1 wrote no checksum
        header = json.loads(text)
        check_format_version(header["format_version"], FORMAT_VERSION)
        game = Game(header["game"], header["version"], {**header["options"]})
        return build(game, header, tensors)
    except KeyError as error:
        raise ValueError(f"{file} is not a usable policy file: it lacks {error}") from None
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError(f"{file} is not a usable policy file: {error}") from None


def checked_tensor(tensors: Tensors, key: str, *shape: int) -> Any:
    values = tensors[key].astype(np.float32)
    check_tensors({key: values}, {key: shape})
    return values


def save_policy(
    policy: SavedPolicy, path: str | os.PathLike[str], dtype: DTypeLike = np.float32
) -> None:
    with np.errstate(over="ignore"):  # the check that follows says more
        tensors = {
            key: tensor.astype(dtype) if tensor.dtype == np.float32 else tensor
            for key, tensor in policy.tensors.items()
        }
    if isinstance(policy, Sb3Policy) and (moments := policy.normaliser.moments):
        tensors |= {_MEAN: moments.mean, _VARIANCE: moments.var}
    header = _header(policy) | {"fingerprints": fingerprints_for(policy)}
    write_weights(path, policy.game, header, tensors)


def fingerprints_for(policy: SavedPolicy) -> Fingerprints:
    """Of the user's code that its weights were learnt with."""
    on_inputs = isinstance(policy, CraftedNetwork) or getattr(policy, "has_standing", False)
    used = (RULES, INPUTS) if on_inputs else (RULES,)
    found = {part: x for part, x in fingerprints_of(policy.game).items() if part in used}
    if isinstance(policy, RegisteredNetwork):
        found[f"network {policy.name}"] = policy.code_fingerprint
    return found | (policy.fingerprints if isinstance(policy, Sb3Policy) else {})


def _header(policy: SavedPolicy) -> dict[str, Any]:
    if isinstance(policy, CraftedNetwork):
        return {"value_network": policy.widths}
    if isinstance(policy, DenseNetwork):
        return {"dense_network": policy.widths, "patterns": policy.has_patterns}
    if isinstance(policy, RegisteredNetwork):
        return {"network": policy.name, "network_kwargs": policy.arguments}
    if isinstance(policy, Sb3Policy):
        scaling = policy.normaliser
        normalize = scaling.moments and {"epsilon": scaling.epsilon, "clip_obs": scaling.limit}
        return {"sb3": policy.recipe, "normalize": normalize}
    assert isinstance(policy, Policy)
    return {
        "activation": policy.activation,
        "shaping": policy.shaping,
        "action_facts": policy.weighs_facts,
        "actor": [len(bias) for _, bias in policy.actor[:-1]],
        "critic": [len(bias) for _, bias in policy.critic[:-1]],
    }


def load_policy(path: str | os.PathLike[str]) -> SavedPolicy:
    """Read a policy file, or a run folder's final policy."""
    return read_weights(path, _any_kind)


def existing_policy(
    path: str | os.PathLike[str], game: Game, transfer: bool = False
) -> SavedPolicy:
    """The policy at a path that a user gave, which must fit `game`."""
    if not Path(path).exists():
        raise no_such_policy(os.fspath(path))
    policy, stored = read_weights(path, _with_fingerprints)
    if not transfer and (edited := changed(stored, fingerprints_for(policy))):
        raise ValueError(
            f"the policy {path} was trained before an edit of the {' and the '.join(edited)}. "
            f"To play it anyway, give {PREFIX}{path}; to train on, give it as initial_policy"
        )
    return fitted(f"the policy {path}", policy, game, transfer, os.fspath(path))


def _with_fingerprints(
    game: Game, header: dict[str, Any], tensors: Tensors
) -> tuple[SavedPolicy, dict[str, Any]]:
    return _any_kind(game, header, tensors), {**header.get("fingerprints", {})}


def no_such_policy(path: str) -> ValueError:
    return ValueError(f"there is no run or policy file at {printable(path[:500])}")


def _located(path: Path) -> Path:
    file = path / FINAL_POLICY if path.is_dir() else path
    if path.is_dir() and not file.exists():
        raise ValueError(
            f"{path} holds no {FINAL_POLICY}: it is not a finished run. "
            "To play one that is under way, give its best.safetensors or a checkpoint"
        )
    check_kind(file, POLICY)
    if file.stat().st_size > MAX_BYTES:
        raise ValueError(f"{file} is larger than the limit of {MAX_BYTES:,} bytes")
    return file


def _any_kind(game: Game, header: dict[str, Any], tensors: Tensors) -> SavedPolicy:
    def checked(shapes: Shapes) -> Tensors:
        return {key: checked_tensor(tensors, key, *shape) for key, shape in shapes.items()}

    def widths(key: str, most: int) -> list[int]:
        return [whole_number("a width", width, 1, most) for width in header[key]]

    if "value_network" in header:
        return CraftedNetwork(
            game, checked(crafted_shapes(game, *widths("value_network", MAX_WIDTH)))
        )
    if "dense_network" in header:
        shape = widths("dense_network", MAX_UNITS), bool(header.get("patterns"))
        return DenseNetwork(game, checked(dense_shapes(game, *shape)))
    if "network" in header:
        return RegisteredNetwork(game, tensors, header["network"], {**header["network_kwargs"]})
    if "sb3" in header:
        weights = {key: x for key, x in tensors.items() if key not in (_MEAN, _VARIANCE)}
        return Sb3Policy(game, weights, {**header["sb3"]}, _normaliser(game, header, tensors))
    return _policy(game, header, tensors)


def _normaliser(game: Game, header: dict[str, Any], tensors: Tensors) -> Normaliser:
    if not (settings := header["normalize"]):
        return Normaliser()
    moments = {key: tensors[key] for key in (_MEAN, _VARIANCE)}
    check_tensors(moments, dict.fromkeys(moments, (game.observation_size,)))
    epsilon, limit = float(settings["epsilon"]), float(settings["clip_obs"])
    return Normaliser(Moments(*moments.values()), epsilon, limit)


def _policy(game: Game, header: dict[str, Any], tensors: Tensors) -> Policy:
    def layers(name: str, outputs: int) -> Layers:
        widths = [game.observation_size, *header[name], outputs]
        return [
            (
                checked_tensor(tensors, f"{name}.{depth}.weight", width, widths[depth]),
                checked_tensor(tensors, f"{name}.{depth}.bias", width),
            )
            for depth, width in enumerate(widths[1:])
        ]

    facts = action_facts(game).shape[1] if header.get("action_facts") else 0
    actor, critic = layers("actor", game.num_actions + facts), layers("critic", 1)
    activation = one_of("activation", header["activation"], ACTIVATIONS)
    return Policy(game, actor, critic, activation, float(header["shaping"]))
