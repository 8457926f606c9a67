"""Policy files: safetensors weights, with what they are for in the header."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import DTypeLike

from pyramid_envs.bots.base import check_fit
from pyramid_envs.bots.policy import ACTIVATIONS, Layers, Policy, action_facts
from pyramid_envs.engine.game import Game
from pyramid_envs.support.checks import check_format_version, one_of
from pyramid_envs.support.files import write_file

HEADER_KEY = "pyramid-envs policy"
FORMAT_VERSION = 1
MAX_BYTES = 2**30
FINAL_POLICY = "policy.safetensors"
PRETRAINED = Path(__file__).parent / "pretrained"

_MALFORMED = (safetensors.SafetensorError, ValueError, TypeError, OverflowError, RecursionError)


def save_policy(
    policy: Policy, path: str | os.PathLike[str], dtype: DTypeLike = np.float32
) -> None:
    networks = {"actor": policy.actor, "critic": policy.critic}
    header = {
        "format_version": FORMAT_VERSION,
        "game": policy.game.name,
        "version": policy.game.version,
        "options": policy.game.options,
        "activation": policy.activation,
        "shaping": policy.shaping,
        "action_facts": policy.weighs_facts,
        **{name: [len(bias) for _, bias in layers[:-1]] for name, layers in networks.items()},
    }
    tensors = {
        f"{name}.{depth}.{part}": np.ascontiguousarray(tensor, dtype)
        for name, layers in networks.items()
        for depth, layer in enumerate(layers)
        for part, tensor in zip(("weight", "bias"), layer, strict=True)
    }
    write_file(path, safetensors.numpy.save(tensors, {HEADER_KEY: json.dumps(header)}))


def load_policy(path: str | os.PathLike[str]) -> Policy:
    """Read a policy file, or a run folder's final policy."""
    file = Path(path)
    if file.is_dir():
        file /= FINAL_POLICY
        if not file.exists():
            raise ValueError(
                f"{path} holds no {FINAL_POLICY}: it is not a finished run. "
                "To play one that is under way, give its best.safetensors or a checkpoint"
            )
    if file.stat().st_size > MAX_BYTES:
        raise ValueError(f"{file} is larger than the limit of {MAX_BYTES:,} bytes")
    try:
        with safetensors.safe_open(file, "np") as stored:
            return _read(stored)
    except KeyError as error:
        raise ValueError(f"{file} is not a usable policy file: it lacks {error}") from None
    except _MALFORMED as error:
        raise ValueError(f"{file} is not a usable policy file: {error}") from None


def pretrained_policy(game: Game) -> Policy:
    """The shipped policy that fits `game`."""
    misfits = []
    for file in sorted(PRETRAINED.glob(f"{game.name}/*.safetensors")):
        policy = load_policy(file)
        try:
            check_fit(file.stem, policy.game, game)
            return policy
        except ValueError as misfit:
            misfits.append(str(misfit))
    raise ValueError("; ".join([f"no pretrained policy fits this {game.name}", *misfits]))


def _read(stored: Any) -> Policy:
    header = json.loads((stored.metadata() or {})[HEADER_KEY])
    check_format_version(header["format_version"], FORMAT_VERSION)
    game = Game(header["game"], header["version"], {**header["options"]})
    facts = action_facts(game).shape[1] if header.get("action_facts") else 0
    return Policy(
        game,
        _layers(
            stored, "actor", [game.observation_size, *header["actor"], game.num_actions + facts]
        ),
        _layers(stored, "critic", [game.observation_size, *header["critic"], 1]),
        one_of("activation", header["activation"], ACTIVATIONS),
        float(header["shaping"]),
    )


def _layers(stored: Any, name: str, widths: list[int]) -> Layers:
    def tensor(key: str, *shape: int) -> Any:
        values = stored.get_tensor(key).astype(np.float32)
        if values.shape != shape:
            raise ValueError(f"{key} has shape {values.shape}, where the game needs {shape}")
        if not np.isfinite(values).all():
            raise ValueError(f"{key} holds values that are not finite")
        return values

    return [
        (tensor(f"{name}.{i}.weight", width, widths[i]), tensor(f"{name}.{i}.bias", width))
        for i, width in enumerate(widths[1:])
    ]
