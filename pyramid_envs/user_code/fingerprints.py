"""A digest of what a user's code and objects do, for telling whether stored results still hold.

A fingerprint reads `DIGEST@BASIS`. Its basis is `source`, or where some function's source is not to
be had, the version of Python whose bytecode stood in. Only those of one basis can be compared.
"""

import hashlib
import os
import random
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from operator import attrgetter
from pathlib import Path, PurePath
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any, TypeAlias

import numpy as np

from pyramid_envs.jit.cache_key import names_in
from pyramid_envs.parallel.installed import LIBRARIES, is_users_file
from pyramid_envs.user_code.source_trees import instructions, source_tree

Fingerprints: TypeAlias = dict[str, str | None]  # by what each is of; None where none can be taken

_PLAIN = type(None), type(...), bool, int, float, complex, bytes, range, slice
_GENERATORS = random.Random, np.random.RandomState, np.random.Generator
_SET_IN_PLAY = "training", "optimizer", "action_dist"  # attributes of a network
_CLASS_MEMBERS = FunctionType, staticmethod, classmethod, property


def fingerprint(
    value: object, module: str, essence: Callable[[Any], Any] = lambda value: value
) -> str | None:
    """None if `value` reaches something that cannot be looked into, such as an open file.

    Installed libraries count by their names, except the package of `module`, which is the user's.
    `essence` may replace any object that is met by the part of it that matters.
    """
    walk = _Walk(module.partition(".")[0], essence)
    try:
        digest = walk.digest(value, ())
    except (TypeError, RecursionError, OSError, RuntimeError, NotImplementedError):
        return None
    return f"{digest.hex()[:16]}@{walk.basis}"


def are_comparable(one: str | None, other: str | None) -> bool:
    return bool(one and other and one.partition("@")[2] == other.partition("@")[2])


def changed(before: Mapping[str, Any], now: Fingerprints) -> list[str]:
    """Those that are known to differ."""
    both = (name for name in now if isinstance(before.get(name), str))
    return [x for x in both if are_comparable(before[x], now[x]) and before[x] != now[x]]


class _Walk:
    """`names` are those that the last function on the way mentions: all that it can reach."""

    def __init__(self, package: str, essence: Callable[[Any], Any]) -> None:
        self.basis, self._package, self._essence = "source", package, essence
        # Each keeps its object's id taken.
        self._done: dict[tuple[int, Any], tuple[Any, bytes]] = {}

    def digest(self, value: Any, names: Iterable[str]) -> bytes:
        if type(value) in _PLAIN:
            return _hashed(repr(value).encode())
        key = id(value), tuple(names) if isinstance(value, ModuleType) else ()
        if key not in self._done:
            self._done[key] = value, b"in a circle"
            parts = self._parts(self._essence(value), names)
            self._done[key] = value, _hashed(*(self.digest(part, names) for part in parts))
        return self._done[key][1]

    def _parts(self, value: Any, names: Iterable[str]) -> Iterable[Any]:
        if isinstance(value, PurePath) or (isinstance(value, str) and os.path.isabs(value)):  # noqa: PTH117
            return _of_a_path(value)
        if type(value) is bytes:
            return [value]
        if type(value) is str:
            return [value.encode(errors="surrogatepass")]
        if type(value) in (list, tuple):
            return [len(value), *value]
        if isinstance(value, set | frozenset):
            return sorted(self.digest(member, names) for member in value)
        if isinstance(value, Mapping):
            return list(value.items())
        if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            return [str(value.dtype), value.shape, _hashed(value.tobytes())]
        if isinstance(value, _GENERATORS) or _is_torchs(value, "Generator"):
            return [b"a generator"]
        if _is_torchs(value, "Tensor"):
            return [value.detach().cpu().double().numpy()]
        if _is_torchs(value, "nn.Module"):
            return [*map(self._layer, value.modules()), value.state_dict()]
        if isinstance(value, FunctionType | type | ModuleType):
            return self._of_code(value, names) if self._is_users(value) else [_public_name(value)]
        return _of_an_object(value)

    def _of_code(self, value: Any, names: Iterable[str]) -> Iterable[Any]:
        if isinstance(value, ModuleType):
            return [(name, vars(value)[name]) for name in names if name in vars(value)]
        if isinstance(value, type):
            members = sorted(vars(value).items())
            return [value.__bases__, *(item for item in members if _is_written_in_class(*item))]
        code, tree = value.__code__, source_tree(value.__code__)
        if tree is None:
            self.basis = f"python{sys.version_info.major}.{sys.version_info.minor}"
        reached = {
            name: value.__globals__[name] for name in names_in(code) if name in value.__globals__
        }
        for name, cell in zip(code.co_freevars, value.__closure__ or (), strict=True):
            with suppress(ValueError):  # it is not yet set
                reached[name] = cell.cell_contents
        values = [value.__defaults__, value.__kwdefaults__, *sorted(reached.items())]
        return [repr(tree or instructions(code)), *(self.digest(x, names_in(code)) for x in values)]

    def _layer(self, module: Any) -> tuple[Any, ...]:
        """A torch module, apart from its weights and its children."""
        if not self._is_users(type(module)):
            return type(module), module.extra_repr()
        of_any_layer = {*_SET_IN_PLAY, *vars(sys.modules["torch"].nn.Module())}
        own = {k: x for k, x in sorted(vars(module).items()) if k not in of_any_layer}
        return type(module), own

    def _is_users(self, value: Any) -> bool:
        home = value.__name__ if isinstance(value, ModuleType) else str(value.__module__)
        if home.partition(".")[0] in (*LIBRARIES, *sys.stdlib_module_names):
            return False
        if home.partition(".")[0] == self._package:
            return True
        if isinstance(value, FunctionType):
            return is_users_file(value.__code__.co_filename)
        module = value if isinstance(value, ModuleType) else sys.modules.get(home)
        return is_users_file(getattr(module, "__file__", None) or "")


def _of_an_object(value: Any) -> Iterable[Any]:
    if isinstance(value, MethodType | staticmethod | classmethod):
        return [value.__func__, getattr(value, "__self__", None)]
    if isinstance(value, property):
        return [value.fget]
    if wrapped := getattr(value, "__dict__", {}).get("__wrapped__"):  # by a cache, or by Numba
        return [wrapped]
    if isinstance(value, BuiltinFunctionType | np.ufunc):
        owner = getattr(value, "__self__", None)
        return [value.__name__, None if isinstance(owner, ModuleType) else owner]
    if hasattr(value, "func") and hasattr(value, "attrname"):  # a cached_property
        return [value.func]
    made = value.__reduce_ex__(4)
    if isinstance(made, str):
        return [made]
    return [type(value), *made[1:3], *(list(items) for items in made[3:5] if items)]


def _of_a_path(path: Any) -> list[bytes]:
    """A file counts by its content, and a folder not at all, so that either may be moved."""
    with suppress(OSError, ValueError):
        if Path(path).is_dir():
            return [b"a folder"]
        if Path(path).is_file() and Path(path).suffix != ".py":
            with Path(path).open("rb") as file:
                return [hashlib.file_digest(file, "sha256").digest()]
    return [os.fsencode(PurePath(path).name)]


def _is_written_in_class(name: str, member: Any) -> bool:
    """And not put there by Python, a dataclass or an enumeration."""
    if isinstance(member, _CLASS_MEMBERS):
        return not getattr(member, "__code__", None) or member.__code__.co_filename != "<string>"  # type: ignore[union-attr]
    is_slot = type(member).__name__ in ("member_descriptor", "_tuplegetter", "getset_descriptor")
    return not (is_slot or name.startswith(("__", "_abc_")) or name[0] == name[-1] == "_")


def _public_name(value: Any) -> str:
    """Without the inner modules, which a library may rearrange."""
    home = value.__name__ if isinstance(value, ModuleType) else value.__module__
    return f"{str(home).partition('.')[0]} {value.__name__}"


def _is_torchs(value: Any, kind: str) -> bool:
    return "torch" in sys.modules and isinstance(value, attrgetter(kind)(sys.modules["torch"]))


def _hashed(*parts: bytes) -> bytes:
    return hashlib.sha256(b"".join(parts)).digest()
