"""The one checksummed file format: safetensors, with a JSON header and a SHA-256 of both."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from pyramid_envs.io.checks import check_format_version
from pyramid_envs.io.files import write_file

FORMAT_VERSION = 1

Tensors: TypeAlias = dict[str, NDArray[Any]]


class DamagedFile(ValueError):
    """The file is not as it was written."""


def write_tensors(path: str | os.PathLike[str], label: str, header: str, tensors: Tensors) -> None:
    """`label` is the header's key in the metadata, and so says what kind of file this is."""
    tensors = {name: np.asarray(tensor, order="C") for name, tensor in tensors.items()}
    metadata = {label: header, "sha256": _checksum(header, tensors)}
    write_file(path, _in_order(safetensors.numpy.save(tensors, metadata)))


def _in_order(content: bytes) -> bytes:
    """safetensors lists metadata in a random order, and equal contents should give equal files."""
    end = 8 + int.from_bytes(content[:8], "little")
    entries = json.loads(content[8:end])
    entries["__metadata__"] = dict(sorted(entries["__metadata__"].items()))
    index = json.dumps(entries, separators=(",", ":")).encode()
    index += b" " * (-len(index) % 8)
    return len(index).to_bytes(8, "little") + index + content[end:]


def read_tensors(path: Path, label: str, *, checksum_optional: bool = False) -> tuple[str, Tensors]:
    try:
        with safetensors.safe_open(path, "np") as stored:
            metadata, names = stored.metadata() or {}, stored.keys()
            tensors = {name: stored.get_tensor(name) for name in names}
    except (safetensors.SafetensorError, TypeError) as error:
        raise DamagedFile(str(error)) from None
    if label not in metadata:
        raise DamagedFile(f"it lacks {label!r}")
    checksum = _checksum(metadata[label], tensors)
    if metadata.get("sha256", checksum if checksum_optional else None) != checksum:
        raise DamagedFile("its checksum does not match")
    return metadata[label], tensors


def as_json_and_arrays(state: dict[str, Any]) -> tuple[str, Tensors]:
    """`state` is JSON data, with arrays anywhere in it."""
    arrays: Tensors = {}

    def set_aside(array: NDArray[Any]) -> dict[str, str]:
        arrays[name := str(len(arrays))] = np.asarray(array, order="C")
        return {"$array": name}

    return json.dumps(state, default=set_aside), arrays


def from_json_and_arrays(text: str, arrays: Tensors) -> dict[str, Any]:
    return json.loads(text, object_hook=lambda d: arrays[d["$array"]] if "$array" in d else d)


def write_checksummed(path: Path, state: dict[str, Any]) -> None:
    write_tensors(path, "state", *as_json_and_arrays({"format_version": FORMAT_VERSION, **state}))


def read_checksummed(path: Path) -> dict[str, Any]:
    try:
        state = from_json_and_arrays(*read_tensors(path, "state"))
        check_format_version(state.pop("format_version"), FORMAT_VERSION)
    except DamagedFile as damage:
        raise DamagedFile(f"{path} is damaged ({damage})") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return state


def _checksum(text: str, tensors: Tensors) -> str:
    digest = hashlib.sha256(text.encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype} {tensor.shape}".encode())
        digest.update(tensor.data)
    return digest.hexdigest()
