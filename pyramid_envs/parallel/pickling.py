"""Pickling for a worker, which must get the user's code as it is now, and not as it imports."""

import dis
import io
import random
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import resolve_name
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from pyramid_envs.parallel.forks import hold_while_forking
from pyramid_envs.parallel.installed import LIBRARIES, is_users_file

_REGISTRY = threading.RLock()  # cloudpickle's list of modules is the whole process's
hold_while_forking(_REGISTRY)
# Those behind `from random import choice` and its kind. A worker has its own.
GLOBAL_GENERATORS = [random.random.__self__, np.random.random.__self__]  # type: ignore[attr-defined]
_CachedFunction = type(cache(int))
_OF_THE_IMPORTER = "__builtins__", "__loader__", "__spec__"


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """It notes which of the user's `modules` the functions that it meets would import."""

    def __init__(self, file: io.BytesIO, modules: dict[str, ModuleType]) -> None:
        super().__init__(file)
        self._modules, self.imports = modules, set[str]()

    def reducer_override(self, value: Any) -> Any:
        for number, generator in enumerate(GLOBAL_GENERATORS):
            if value is generator:
                return _global_generator, (number,)
        if type(value) is ModuleType and value.__name__ in self._modules:  # they may form a circle
            members = {key: x for key, x in vars(value).items() if key not in _OF_THE_IMPORTER}
            return ModuleType, (value.__name__,), members
        if type(value) is _CachedFunction and value.__module__ in self._modules:
            return _cached, (value.__wrapped__, value.cache_parameters())
        if type(value) is FunctionType and value.__module__ in self._modules:
            names = _imported_by(value.__code__, value.__globals__.get("__package__"))
            self.imports |= self._modules.keys() & names
        return super().reducer_override(value)


class _WithImports:
    """Unpickles as `value`, and has an import of any of `modules` give the copy that came along."""

    def __init__(self, value: object, modules: dict[str, ModuleType]) -> None:
        self._parts = value, modules

    def __reduce__(self) -> tuple[Any, ...]:
        return _with_imports, self._parts


def pickled_as_it_is(value: object) -> bytes:
    """The user's functions and classes go by value, with the globals and modules that they use.

    Imported again, a module would have lost what it has learnt, or may have been edited since.
    """
    with _REGISTRY:
        modules, imported = users_modules(), dict[str, ModuleType]()
        added = modules.keys() - cloudpickle.list_registry_pickle_by_value()
        for name in added:
            cloudpickle.register_pickle_by_value(modules[name])
        try:
            while True:  # a module that is sent along may import more
                pickler = _Pickler(content := io.BytesIO(), modules)
                pickler.dump(_WithImports(value, imported) if imported else value)
                if pickler.imports <= imported.keys():
                    return content.getvalue()
                imported |= {name: modules[name] for name in sorted(pickler.imports)}
        finally:
            for name in added:
                cloudpickle.unregister_pickle_by_value(modules[name])


def users_modules() -> dict[str, ModuleType]:
    """Those that are not installed. A package with compiled parts can only be imported."""
    files = {
        name: file
        for name, module in sys.modules.copy().items()
        if type(module) is ModuleType and module.__name__ == name
        if isinstance(file := vars(module).get("__file__"), str) and is_users_file(file)
    }
    compiled = (name for name, file in files.items() if file.endswith(tuple(EXTENSION_SUFFIXES)))
    imported = LIBRARIES | {name.partition(".")[0] for name in compiled}
    return {name: sys.modules[name] for name in files if name.partition(".")[0] not in imported}


def _imported_by(code: CodeType, package: str | None) -> Iterator[str]:
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for dots, members, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            with suppress(ImportError):
                yield (name := resolve_name("." * dots.argval + step.argval, package))
                yield name if members.argval else name.partition(".")[0]
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _imported_by(inner, package)


def _global_generator(number: int) -> object:
    return GLOBAL_GENERATORS[number]


def _cached(function: Callable[..., Any], settings: dict[str, Any]) -> Any:
    return lru_cache(**settings)(function)


def _with_imports(value: object, modules: dict[str, ModuleType]) -> object:
    sys.modules.update(modules)
    return value
