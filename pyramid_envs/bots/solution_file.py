"""A solver's table on disk: a line of text, padded to 128 bytes, and then the table's numbers.

The line holds the format's version, a key for what was solved, and a checksum of the numbers.
"""

import zlib
from pathlib import Path

import numpy as np

from pyramid_envs.kit.position import Array
from pyramid_envs.support.files import replacing

FORMAT_VERSION = 1
CHANCE_TYPE = np.dtype("<f4")
_HEADER_SIZE = 128


def write_table(path: Path, key: str, table: Array) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(_header(key, table))
        file.write(table.data)


def read_table(path: Path, key: str, shape: tuple[int, ...]) -> Array | None:
    """The table, mapped into memory; None if the file is missing, damaged or for another key."""
    try:
        with path.open("rb") as file:
            header = file.read(_HEADER_SIZE)
            table = np.asarray(np.memmap(file, CHANCE_TYPE, "r", _HEADER_SIZE, shape))
    except (OSError, ValueError):
        return None
    return table if header == _header(key, table) else None


def _header(key: str, table: Array) -> bytes:
    line = f"pyramid-envs solution {FORMAT_VERSION} {key} {zlib.crc32(table.data):08x}"
    return line.encode().ljust(_HEADER_SIZE - 1) + b"\n"
