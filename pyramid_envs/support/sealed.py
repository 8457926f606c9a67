"""The one checksummed file format: JSON data with arrays in it, as safetensors."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from pyramid_envs.support.checks import check_format_version
from pyramid_envs.support.files import write_file

FORMAT_VERSION = 1


class DamagedFile(ValueError):
    """The file is not as it was written."""


def write_sealed(path: Path, state: dict[str, Any]) -> None:
    arrays: dict[str, NDArray[Any]] = {}

    def set_aside(array: NDArray[Any]) -> dict[str, str]:
        name = str(len(arrays))
        arrays[name] = np.asarray(array, order="C")
        return {"$array": name}

    text = json.dumps({"format_version": FORMAT_VERSION, **state}, default=set_aside)
    metadata = {"state": text, "sha256": checksum(text, arrays)}
    write_file(path, safetensors.numpy.save(arrays, metadata))


def read_sealed(path: Path) -> dict[str, Any]:
    try:
        with safetensors.safe_open(path, "np") as stored:
            metadata, names = stored.metadata() or {}, stored.keys()
            arrays = {name: stored.get_tensor(name) for name in names}
    except (safetensors.SafetensorError, TypeError) as error:
        raise DamagedFile(f"{path} is damaged ({error})") from None
    text = metadata.get("state", "")
    if metadata.get("sha256") != checksum(text, arrays):
        raise DamagedFile(f"{path} is damaged (its checksum does not match)")
    state = json.loads(text, object_hook=lambda d: arrays[d["$array"]] if "$array" in d else d)
    try:
        check_format_version(state.pop("format_version"), FORMAT_VERSION)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return state


def checksum(text: str, arrays: dict[str, NDArray[Any]]) -> str:
    digest = hashlib.sha256(text.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(array.data)
    return digest.hexdigest()
