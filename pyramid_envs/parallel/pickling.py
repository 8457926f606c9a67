"""Pickling for a worker, which must get the user's code as it is now, and not as it imports."""

import io
import random
import site
import sys
import sysconfig
import threading
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES
from types import ModuleType
from typing import Any

import cloudpickle
import numpy as np

from pyramid_envs.parallel.forks import hold_while_forking

OUR_PACKAGES = {"pyramid_envs", "pyramid_training"}
_REGISTRY = threading.RLock()  # cloudpickle's list of modules is the whole process's
hold_while_forking(_REGISTRY)
# Those behind `from random import choice` and its kind. A worker has its own, freshly seeded.
GLOBAL_GENERATORS = [random.random.__self__, np.random.random.__self__]  # type: ignore[attr-defined]


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: object) -> Any:
        for number, generator in enumerate(GLOBAL_GENERATORS):
            if value is generator:
                return _global_generator, (number,)
        return super().reducer_override(value)


def _global_generator(number: int) -> object:
    return GLOBAL_GENERATORS[number]


def pickled_as_it_is(value: object) -> bytes:
    """The user's functions and classes go by value, with the globals that they read.

    Imported again, a module would have lost what it has learnt, or may have been edited since.
    """
    with _REGISTRY:
        already = cloudpickle.list_registry_pickle_by_value()
        modules = [module for module in _users_modules() if module.__name__ not in already]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            _Pickler(content := io.BytesIO()).dump(value)
            return content.getvalue()
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)


def is_users_file(file: str) -> bool:
    """Whether it lies outside Python's own library and the installed packages."""
    return not file.startswith(_libraries())


def _users_modules() -> list[ModuleType]:
    """Those that are not installed. A package with compiled parts can only be imported."""
    files = {
        name: file
        for name, module in sys.modules.copy().items()
        if type(module) is ModuleType and module.__name__ == name
        if isinstance(file := vars(module).get("__file__"), str) and is_users_file(file)
    }
    compiled = (name for name, file in files.items() if file.endswith(tuple(EXTENSION_SUFFIXES)))
    imported = OUR_PACKAGES | {name.partition(".")[0] for name in compiled}
    return [sys.modules[name] for name in files if name.partition(".")[0] not in imported]


@cache
def _libraries() -> tuple[str, ...]:
    own = (sysconfig.get_path(kind) for kind in ("stdlib", "platstdlib", "purelib", "platlib"))
    return *own, *site.getsitepackages(), site.getusersitepackages()
