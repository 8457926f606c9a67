"""Policy files: safetensors weights, with what they are for in the header."""

import json
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from pyramid_envs.bots.base import check_fit
from pyramid_envs.bots.networks.policy import ACTIVATIONS, Layers, Policy, action_facts
from pyramid_envs.bots.networks.value_network import MAX_WIDTH, ValueNetwork, tensor_shapes
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.inside import unamended
from pyramid_envs.support.checks import as_path, check_format_version, one_of, whole_number
from pyramid_envs.support.checksummed import Tensors, read_tensors, write_tensors
from pyramid_envs.support.console import printable
from pyramid_envs.support.file_kinds import POLICY, check_kind

HEADER_KEY = "pyramid-envs policy"
FORMAT_VERSION = VALUE_NETWORKS_SINCE = 2  # an actor and a critic are still written as version 1
MAX_BYTES = 2**30
FINAL_POLICY = "policy.safetensors"
PRETRAINED = Path(__file__).parent / "pretrained"

Built = TypeVar("Built")


def write_weights(
    path: str | os.PathLike[str], game: Game, header: dict[str, Any], tensors: Tensors
) -> None:
    """Write a policy file of any kind. The format's version and the game join the header."""
    purpose = {"game": game.name, "version": game.version, "options": game.options}
    text = json.dumps({"format_version": 1, **purpose, **header})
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
    if values.shape != shape:
        raise ValueError(f"{key} has shape {values.shape}, where the game needs {shape}")
    if not np.isfinite(values).all():
        raise ValueError(f"{key} holds values that are not finite")
    return values


def save_policy(
    policy: Policy | ValueNetwork, path: str | os.PathLike[str], dtype: DTypeLike = np.float32
) -> None:
    header: dict[str, Any]
    if isinstance(policy, ValueNetwork):
        header = {"format_version": VALUE_NETWORKS_SINCE, "value_network": policy.widths}
    else:
        header = {
            "activation": policy.activation,
            "shaping": policy.shaping,
            "action_facts": policy.weighs_facts,
            "actor": [len(bias) for _, bias in policy.actor[:-1]],
            "critic": [len(bias) for _, bias in policy.critic[:-1]],
        }
    tensors = {key: np.ascontiguousarray(tensor, dtype) for key, tensor in policy.tensors.items()}
    write_weights(path, policy.game, header, tensors)


def load_policy(path: str | os.PathLike[str]) -> Policy | ValueNetwork:
    """Read a policy file, or a run folder's final policy."""
    return read_weights(path, _either)


def existing_policy(path: str | os.PathLike[str], game: Game) -> Policy | ValueNetwork:
    """The policy at a path that a user gave, which must fit `game`."""
    if not Path(path).exists():
        raise no_such_policy(os.fspath(path))
    policy = load_policy(path)
    check_fit(f"the policy {path}", policy.game, game)
    return policy


def no_such_policy(path: str) -> ValueError:
    return ValueError(f"there is no run or policy file at {printable(path[:500])}")


def pretrained_policy(game: Game) -> Policy:
    """The shipped policy that fits `game`."""
    misfits = []
    for file in sorted(PRETRAINED.glob(f"{game.name}/*.safetensors")):
        policy = read_weights(file, _policy)
        try:
            check_fit(file.stem, policy.game, unamended(game))
            return replace(policy, game=game)
        except ValueError as misfit:
            misfits.append(str(misfit))
    raise ValueError("; ".join([f"no pretrained policy fits this {game.name}", *misfits]))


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


def _either(game: Game, header: dict[str, Any], tensors: Tensors) -> Policy | ValueNetwork:
    if "value_network" not in header:
        return _policy(game, header, tensors)
    widths = (whole_number("a width", width, 1, MAX_WIDTH) for width in header["value_network"])
    shapes = tensor_shapes(game, *widths)
    return ValueNetwork(game, {key: checked_tensor(tensors, key, *shapes[key]) for key in shapes})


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
