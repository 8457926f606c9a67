"""Nested data with arrays in it, as one checksummed safetensors file."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from pyramid_envs.core.errors import check_format_version
from pyramid_envs.core.files import write_file
from pyramid_envs.core.position import Array

FORMAT_VERSION = 1


class DamagedCheckpoint(ValueError):
    """The file is not as it was written."""


def write_checkpoint(path: Path, state: dict[str, Any]) -> None:
    arrays: dict[str, Array] = {}

    def set_aside(array: Array) -> dict[str, str]:
        name = str(len(arrays))
        arrays[name] = np.asarray(array, order="C")
        return {"$array": name}

    text = json.dumps({"format_version": FORMAT_VERSION, **state}, default=set_aside)
    metadata = {"state": text, "sha256": _digest(text, arrays)}
    write_file(path, safetensors.numpy.save(arrays, metadata))


def read_checkpoint(path: Path) -> dict[str, Any]:
    try:
        with safetensors.safe_open(path, "np") as stored:
            metadata, names = stored.metadata() or {}, stored.keys()
            arrays = {name: stored.get_tensor(name) for name in names}
    except (safetensors.SafetensorError, TypeError) as error:
        raise DamagedCheckpoint(f"{path} is damaged ({error})") from None
    text = metadata.get("state", "")
    if metadata.get("sha256") != _digest(text, arrays):
        raise DamagedCheckpoint(f"{path} is damaged (its checksum does not match)")
    state = json.loads(text, object_hook=lambda d: arrays[d["$array"]] if "$array" in d else d)
    try:
        check_format_version(state.pop("format_version"), FORMAT_VERSION)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return state


def _digest(text: str, arrays: dict[str, Array]) -> str:
    digest = hashlib.sha256(text.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()
