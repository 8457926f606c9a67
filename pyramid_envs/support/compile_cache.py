"""Machine code on disk, named after everything that it was made from.

Numba's own cache notices a change only in the cached function's file, and trusts what it finds.
"""

import hashlib
import os
import pickle
import re
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from filelock import FileLock
from numba.core import compiler, runtime, serialize
from numba.core.registry import cpu_target

from pyramid_envs.support.checksummed import read_checksummed, write_checksummed
from pyramid_envs.support.files import cache_folder

_KEEP_UNUSED_SECONDS = 30 * 24 * 3600
# Numba's variables, but for those that cannot change our code. Schedulers set some for each worker.
_SETTING = re.compile("NUMBA_(?!NUM_THREADS|THREADING_|CACHE_|CUDA_|DISABLE_CUDA|DISABLE_JIT)")
_LIBRARIES = ("numba", "llvmlite", "numpy", *sys.stdlib_module_names)


def cached(function: Any, kinds: tuple[Any, ...], compile_now: Callable[[], Any]) -> Any:
    """The stored result of `compile_now`. Of processes that lack it at once, one compiles."""
    if (root := cache_folder()) is None:
        return compile_now()
    described = [(str(kind), getattr(kind, "fields", None) and [*kind.fields]) for kind in kinds]
    digest = hashlib.sha256(repr((_tools(), described)).encode())
    for part in _substance(function, (), set()):
        digest.update(part)
    path = root / "compiled" / f"{function.__name__}-{digest.hexdigest()[:24]}.code"
    if found := _load(path):
        return found
    with ExitStack() as held:
        with suppress(OSError):  # storing will fail too, and say why
            held.enter_context(FileLock(path.with_suffix(".lock")))
        return _load(path) or _store(path, compile_now())


def _load(path: Path) -> Any:
    try:
        code = read_checksummed(path)["code"]
    except (OSError, ValueError):
        return None
    with suppress(OSError):
        path.touch()
    runtime.rtsys.initialize(cpu_target.target_context)
    # We pickled this ourselves, in a folder of this user's own, and its checksum holds.
    return compiler.CompileResult._rebuild(cpu_target.target_context, *pickle.loads(code))


def _store(path: Path, compiled: Any) -> Any:
    try:
        write_checksummed(
            path, {"code": np.frombuffer(serialize.dumps(compiled._reduce()), np.uint8)}
        )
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


@cache
def _tools() -> tuple[Any, ...]:
    settings = sorted(item for item in os.environ.items() if _SETTING.match(item[0]))
    processor = cpu_target.target_context.codegen().magic_tuple()
    ours = Path(__file__).with_name("compiling.py").read_bytes()
    return numba.__version__, np.__version__, sys.version, settings, processor, ours


def _substance(value: Any, names: tuple[str, ...], seen: set[Any]) -> Iterator[bytes]:
    """The bytecode and constants that `value` reaches. `names` are those that its user mentions."""
    value = getattr(value, "_defn", value)  # an intrinsic
    if isinstance(value, FunctionType | ModuleType):
        home = value.__name__ if isinstance(value, ModuleType) else value.__module__
        yield f"{home} {value.__name__}".encode()
        if home.partition(".")[0] in _LIBRARIES:
            return
        scope, inner = vars(value), []
        if isinstance(value, FunctionType):
            scope, names = value.__globals__, _names(value.__code__)
            inner = [value.__code__, *(cell.cell_contents for cell in value.__closure__ or ())]
        if (value, names) not in seen:
            seen.add((value, names))
            for part in [*inner, *(scope[name] for name in names if name in scope)]:
                yield from _substance(part, names, seen)
    elif isinstance(value, CodeType):
        yield value.co_code + repr(value.co_names).encode()
        for constant in value.co_consts:
            yield from _substance(constant, names, seen)
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype.str} {value.shape}".encode() + value.tobytes()
    else:
        yield repr(value).encode()


def _names(code: CodeType) -> tuple[str, ...]:
    inner = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return sum(inner, code.co_names)
