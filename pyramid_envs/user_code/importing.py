"""Running a user's Python file or module, which only the command line and entry points may name."""

import importlib
import importlib.util
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

from pyramid_envs.io.files import user_path
from pyramid_envs.jit.rule_errors import blaming
from pyramid_envs.parallel.registrations import share


def import_code(name: str) -> ModuleType:
    """Import a file or a module. As with `python`, it can import what lies beside it."""
    path = user_path(name)
    if path.is_file():
        return _import_file(path.resolve())
    if name.endswith(".py") or not all(map(str.isidentifier, name.split("."))):
        raise ValueError(f"cannot import {name}: there is no such file")
    _look_in(Path.cwd())
    return import_module(name)


def import_module(name: str) -> ModuleType:
    with _explaining(name):
        spec = importlib.util.find_spec(name)
        with blaming(str(spec and spec.origin)):
            return importlib.import_module(name)


def _import_file(path: Path) -> ModuleType:
    _look_in(path.parent)
    name = path.stem.replace(".", "_")
    taken = sys.modules[name].__spec__ if name in sys.modules else importlib.util.find_spec(name)
    if taken and taken.origin != str(path):
        name = f"imported_{name}"
    if getattr(sys.modules.get(name), "__file__", None) == str(path):
        return sys.modules[name]
    loader = SourceFileLoader(name, str(path))
    spec = importlib.util.spec_from_loader(name, loader)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    # Not by way of a .pyc, which misses an edit that keeps the size within the same second.
    with _explaining(str(path)), blaming(str(path)):
        exec(loader.source_to_code(path.read_bytes(), path), vars(module))
    return module


def _look_in(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    share(f"the folder {folder}", partial(_look_in, folder))


@contextmanager
def _explaining(name: str) -> Iterator[None]:
    try:
        yield
    except ValueError:
        raise
    except Exception as error:
        raise ValueError(f"cannot import {name}: {type(error).__name__}: {error}") from error
