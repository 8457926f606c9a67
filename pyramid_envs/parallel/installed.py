"""Telling a user's own code from that of the installed libraries."""

import sysconfig
from contextlib import suppress
from functools import cache
from pathlib import Path

OUR_PACKAGES = {"pyramid_envs", "pyramid_training"}
# Never the user's, even where they are run from a checkout of their source.
LIBRARIES = OUR_PACKAGES | {"cloudpickle", "numpy", "numba", "torch", "gymnasium", "pettingzoo"}
LIBRARIES |= {"stable_baselines3", "sb3_contrib"}


@cache
def is_users_file(file: str) -> bool:
    """Whether it is neither in Python's own library, nor was put where it is by an installer."""
    path = Path(file)
    if path.is_relative_to(sysconfig.get_path("stdlib")):
        return False
    return not any(
        folder.name in ("site-packages", "dist-packages")
        or path.relative_to(folder).as_posix() in _installed_in(folder)
        for folder in path.parents
    )


@cache
def _installed_in(folder: Path) -> set[str]:
    """The files that `pip install --target` has put there, perhaps among the user's own."""
    with suppress(OSError, ValueError):
        records = (file.read_text("utf-8") for file in folder.glob("*.dist-info/RECORD"))
        return {line.partition(",")[0] for record in records for line in record.splitlines()}
    return set()
