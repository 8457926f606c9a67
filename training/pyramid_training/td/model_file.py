"""The file of `TD.save`: a zip archive of JSON and arrays, with no code."""

import io
import json
import os
import zipfile
from pathlib import Path
from typing import Any

import safetensors.numpy

from pyramid_envs.io.checks import check_format_version
from pyramid_envs.io.checksummed import as_json_and_arrays, from_json_and_arrays
from pyramid_envs.io.files import make_folder, write_file
from pyramid_training.td.pickles import migrated

FORMAT, FORMAT_VERSION = "pyramid-envs TD model", 2
_DATA, _ARRAYS = "data", "arrays.safetensors"
_MAX_BYTES = 2**32  # unpacked


def write_model(path: Any, content: dict[str, Any]) -> None:
    """To a binary file, or to a path, which as in stable-baselines3 gains `.zip` if it is bare."""
    header = {"format": FORMAT, "format_version": FORMAT_VERSION}
    text, arrays = as_json_and_arrays(header | content)
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr(_DATA, text)
        archive.writestr(_ARRAYS, safetensors.numpy.save(arrays))
    if not isinstance(path, str | os.PathLike):
        path.write(packed.getvalue())
        return
    make_folder((file := Path(path)).parent)
    write_file(file if file.suffix else f"{file}.zip", packed.getvalue())


def read_model(path: Any) -> dict[str, Any]:
    """What `write_model` was given, whichever release wrote it."""
    if isinstance(path, str | os.PathLike) and not Path(path).is_file():
        path = f"{path}.zip" if Path(f"{path}.zip").is_file() else path
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > _MAX_BYTES:
                raise ValueError(f"it unpacks to more than the limit of {_MAX_BYTES:,} bytes")
            text = archive.read(_DATA).decode()
            if (data := json.loads(text)).get("format") != FORMAT:
                return migrated(data, archive)
            check_format_version(data["format_version"], FORMAT_VERSION)
            return from_json_and_arrays(text, safetensors.numpy.load(archive.read(_ARRAYS)))
    except (zipfile.BadZipFile, LookupError, AttributeError, safetensors.SafetensorError) as error:
        raise ValueError(f"{path} was not written by TD.save, or is damaged ({error})") from None
    except (ValueError, RecursionError) as error:
        raise ValueError(f"cannot load {path}: {error}") from None
