"""How Python becomes machine code: `rule`, `entry`, and one copy of each loop for each game.

A loop that serves every game is written once, in a *template* module that begins with
`game = this_game(__name__)`. `for_game` runs that module afresh for one game, so that Numba sees
the game's own functions and inlines them. Nothing is compiled until it is called.
"""

import hashlib
import importlib
import importlib.util
import os
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, TypeVar

import llvmlite.binding
import numba
import numpy as np
from numba.core import event
from numba.extending import register_jitable

from pyramid_envs.core.files import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime nothing can allocate, and no array is reference-counted.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_NEVER_COMPILED = {"text.py", "drawing.py"}
_KEEP_UNUSED_SECONDS = 30 * 24 * 3600


class _Binding(NamedTuple):
    game: ModuleType
    cache: Path | None


_bindings: dict[str, _Binding] = {}
_loading = threading.RLock()


def rule(function: Function) -> Function:
    """Let compiled code call `function`, inlined. Called from Python, it stays plain Python."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def large_rule(function: Function) -> Function:
    """A `rule` that stays one function, where a copy for each caller would slow compiling."""
    return register_jitable(**_OPTIONS)(function)


def entry(function: Function) -> Function:
    """Compile a template's function for calls from Python, cached on disk and free of the GIL.

    Always pass it the same types: Numba's cache is safe between processes only with one
    signature for each function.
    """
    folder = _bindings[function.__module__].cache
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    if folder is not None:
        settings: Any = numba.config
        usual, settings.CACHE_DIR = settings.CACHE_DIR, str(folder)
        try:
            compiled.enable_caching()
        finally:
            settings.CACHE_DIR = usual
    return compiled


def this_game(module_name: str) -> Any:
    """In a template, the package of the game that it is being loaded for."""
    return _bindings[module_name].game


def import_game(package: str) -> ModuleType:
    _game_digest(package)  # taken first, so that it describes the code that gets imported
    return importlib.import_module(package)


def for_game(game: ModuleType, template: str) -> Any:
    """The module `template`, loaded for `game`."""
    name = f"{game.__name__}.{template.replace('.', '_')}"
    with _loading:
        if name not in sys.modules:
            found = importlib.util.find_spec(template)
            assert found and found.origin, template
            spec = importlib.util.spec_from_file_location(name, found.origin)
            assert spec and spec.loader, template
            _bindings[name] = _Binding(game, _cache_for(game.__name__, Path(found.origin)))
            module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            sys.modules[name] = module
        return sys.modules[name]


def _digest(files: Iterable[Path]) -> str:
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in sorted(files))).hexdigest()


_PACKAGE = Path(__file__).parents[1]
_CORE_DIGEST = _digest((_PACKAGE / "core").rglob("*.py"))


@cache
def _game_digest(package: str) -> str:
    folder = _PACKAGE.joinpath(*package.split(".")[1:])
    return _digest(file for file in folder.glob("*.py") if file.name not in _NEVER_COMPILED)


def _cache_for(package: str, template: Path) -> Path | None:
    """A folder named after everything that the machine code depends on.

    Numba itself notices a change only in the cached function's own file.
    """
    root = cache_folder()
    if root is None:
        return None
    sources = [_CORE_DIGEST, _game_digest(package), _digest([template])]
    tools = [numba.__version__, np.__version__, sys.version]
    settings = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_"))
    processor = llvmlite.binding.get_host_cpu_features().flatten()
    key = hashlib.sha256(repr((sources, tools, settings, processor)).encode()).hexdigest()
    folder = root / "compiled" / f"{package.rpartition('.')[2]}-{template.stem}-{key[:20]}"
    try:
        if not folder.exists():
            folder.mkdir(parents=True, exist_ok=True)
            _remove_unused(folder.parent)
        folder.touch()
    except OSError:
        return None
    return folder


def _remove_unused(parent: Path) -> None:
    for folder in parent.iterdir():
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > _KEEP_UNUSED_SECONDS:
                shutil.rmtree(folder)


class _Announcer(event.Listener):  # type: ignore[misc]
    """Explains the wait, once for each game."""

    def __init__(self) -> None:
        self.announced: set[ModuleType] = set()

    def on_start(self, compilation: Any) -> None:
        binding = _bindings.get(compilation.data["dispatcher"].py_func.__module__)
        if binding and binding.game not in self.announced:
            self.announced.add(binding.game)
            kept = "later runs reuse it" if binding.cache else "no cache folder is writable"
            print(f"pyramid-envs: compiling {binding.game.SPEC.title} ({kept})", file=sys.stderr)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
