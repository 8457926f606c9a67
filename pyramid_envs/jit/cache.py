"""Machine code on disk, named after everything that it was made from.

Numba's own cache notices a change only in the cached function's file, and trusts what it finds.
"""

import time
import warnings
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from pyramid_envs.io.checksummed import read_checksummed, write_checksummed
from pyramid_envs.io.files import cache_folder, read_only_caches
from pyramid_envs.jit import numba_internals
from pyramid_envs.jit.cache_key import key_of

_KEEP_UNUSED_SECONDS = 30 * 24 * 3600

_in_memory: dict[Path, Any] = {}


def cached(function: Any, kinds: tuple[Any, ...], compile_now: Callable[[], Any]) -> Any:
    """The stored result of `compile_now`. Of processes that lack it at once, one compiles."""
    if (key := key_of(function, kinds)) is None:
        return compile_now()
    name = Path("compiled", f"{function.__name__}-{key}.code")
    if name not in _in_memory:
        _in_memory[name] = _from_disk(name, compile_now)
    return _in_memory[name]


def _from_disk(name: Path, compile_now: Callable[[], Any]) -> Any:
    root = cache_folder()
    for folder in filter(None, (root, *read_only_caches())):
        if found := _load(folder / name):
            return found
    if root is None:
        return compile_now()
    with ExitStack() as held:
        with suppress(OSError):  # storing will fail too, and say why
            held.enter_context(FileLock((root / name).with_suffix(".lock")))
        return _load(root / name) or _store(root / name, compile_now())


def _load(path: Path) -> Any:
    try:
        code = read_checksummed(path)["code"]
    except (OSError, ValueError):
        return None
    with suppress(OSError):
        path.touch()
    # It is a pickle, from a folder that is this user's or root's own, and its checksum holds.
    return numba_internals.from_bytes(code)


def _store(path: Path, compiled: Any) -> Any:
    try:
        if code := numba_internals.as_bytes(compiled):
            write_checksummed(path, {"code": np.frombuffer(code, np.uint8)})
    except OSError as error:
        warnings.warn(f"compiled code will not be kept: {error}", stacklevel=1)
    _remove_unused(path.parent)
    return compiled


@cache
def _remove_unused(folder: Path) -> None:
    for file in folder.glob("*"):
        with suppress(OSError):
            if time.time() - file.stat().st_mtime > _KEEP_UNUSED_SECONDS:
                file.unlink()
