"""Copies of a user's functions that keep the globals which they read as they are now."""

import copy
import dataclasses
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import CellType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np
from numba.extending import is_jitted

from pyramid_envs.jit.cache_key import names_in
from pyramid_envs.jit.decorators import as_a_rule_like, rule
from pyramid_envs.jit.numba_internals import is_overloaded
from pyramid_envs.jit.rule_errors import is_users
from pyramid_envs.parallel.installed import LIBRARIES, is_users_file

_ABOUT_A_MODULE = ("__name__", "__file__", "__package__", "__builtins__")


def copy_with_globals(parts: Any, finish: Callable[[Any], Any] = lambda value: value) -> Any:
    """A deep copy of a game's definition, or of a dict of its parts, that copies functions too.

    Each of the user's functions gets the same code, and copies of all that it can reach by name.
    An object of another class than those below is shared, not copied. `finish` is applied to each
    array, and to what is not copied.
    """
    members = (parts if isinstance(parts, dict) else vars(parts)).values()
    own = (each for each in members if isinstance(each, FunctionType) and is_users(each))
    return _Copier({_package_of(function.__module__) for function in own}, finish)(parts)


class _Copier:
    def __init__(self, packages: set[str], finish: Callable[[Any], Any]) -> None:
        """`packages` are the user's own, even if they are installed."""
        self._packages, self._finish = packages, finish
        # With the original, whose id must stay its own.
        self._copies: dict[int, tuple[Any, Any]] = {}
        self._visited: set[tuple[int, tuple[str, ...]]] = set()

    def __call__(self, value: Any, names: tuple[str, ...] = ()) -> Any:
        """`names` are those that the function which reached this value mentions."""
        if isinstance(value, ModuleType) and self._is_users(value.__name__, vars(value)):
            module = self._once(value, lambda: ModuleType(f"{value.__name__} as registered"))
            self._fill(vars(module), vars(value), names)
            return module
        if id(value) in self._copies:
            return self._copies[id(value)][1]
        if is_jitted(value):  # Numba would compile it with none of our checks
            return self._once(value, lambda: rule(self._function(value.py_func)))
        if isinstance(value, FunctionType):
            return self._function(value) if self._can_copy(value) else self._finish(value)
        if isinstance(value, np.ndarray):
            return self._once(value, lambda: self._finish(value.copy()))
        return self._container(value, partial(self, names=names))

    def _container(self, value: Any, copied: Callable[[Any], Any]) -> Any:
        if type(value) is tuple or (isinstance(value, tuple) and hasattr(value, "_make")):
            return getattr(value, "_make", tuple)(map(copied, value))
        if type(value) is partial:
            return partial(copied(value.func), *copied(value.args), **copied(value.keywords))
        is_record = dataclasses.is_dataclass(value) or isinstance(value, SimpleNamespace)
        is_record = is_record and not isinstance(value, type) and hasattr(value, "__dict__")
        if not (is_record or isinstance(value, list | dict | set)):
            return self._finish(value)
        twin = self._once(value, lambda: copy.copy(value))
        if isinstance(value, list):
            twin[:] = map(copied, value)
        elif not isinstance(value, set):
            members = vars(twin) if is_record else twin
            for key in list(members):
                members[key] = copied(members[key])
        return twin

    def _function(self, function: FunctionType) -> FunctionType:
        old, cells = function.__globals__, function.__closure__ or ()
        scope = self._once(
            old, lambda: {name: old[name] for name in _ABOUT_A_MODULE if name in old}
        )
        new_cells = [cell for cell in cells if id(cell) not in self._copies]
        closure = tuple(self._once(cell, CellType) for cell in cells)
        twin = FunctionType(function.__code__, scope, function.__name__, None, closure)
        self._once(function, lambda: twin)
        twin.__module__, twin.__qualname__ = function.__module__, function.__qualname__
        names = names_in(function.__code__)
        twin.__defaults__ = self(function.__defaults__, names)
        twin.__kwdefaults__ = self(function.__kwdefaults__, names)
        vars(twin).update((key, each) for key, each in vars(function).items() if key != "as_rule")
        for cell in new_cells:
            with suppress(ValueError):  # it is empty
                self._once(cell, CellType).cell_contents = self(cell.cell_contents, names)
        self._fill(scope, old, names)
        return as_a_rule_like(twin, function)

    def _fill(self, scope: dict[str, Any], old: dict[str, Any], names: tuple[str, ...]) -> None:
        """A module is gone through again for each function, which may mention more of it."""
        if (visit := (id(scope), names)) not in self._visited:
            self._visited.add(visit)
            scope.update({name: self(old[name], names) for name in names if name in old})

    def _once(self, original: Any, make: Callable[[], Any]) -> Any:
        if id(original) not in self._copies:
            self._copies[id(original)] = original, make()
        return self._copies[id(original)][1]

    def _can_copy(self, function: FunctionType) -> bool:
        if "as_rule" in vars(function):
            return is_users(function)
        is_own = self._is_users(function.__module__, function.__globals__)
        return is_own and not is_overloaded(function)

    def _is_users(self, name: str | None, scope: dict[str, Any]) -> bool:
        package = _package_of(name)
        if package in (*LIBRARIES, *sys.builtin_module_names):
            return False
        return package in self._packages or is_users_file(str(scope.get("__file__", "")))


def _package_of(module: str | None) -> str:
    return str(module).partition(".")[0].partition(" ")[0]
