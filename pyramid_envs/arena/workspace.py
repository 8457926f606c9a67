"""A folder that belongs to one long task, which may be stopped and started again."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pyramid_envs.arena.reports import as_json
from pyramid_envs.core.errors import shown
from pyramid_envs.core.files import read_file, write_file

_MAX_BYTES = 2**24


@contextmanager
def workspace(folder: Path, kind: str, settings: Mapping[str, Any]) -> Iterator[None]:
    """Lock a folder that is new, or empty, or was begun with these same settings."""
    manifest = folder / f"{kind}.json"
    folder.mkdir(parents=True, exist_ok=True)
    if not manifest.exists() and any(not file.name.startswith(".") for file in folder.iterdir()):
        raise ValueError(f"{folder} holds files, but no {kind}: choose another folder")
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise ValueError(f"another process is running the {kind} in {folder}") from None
    with lock:
        wanted = as_json(f"{kind} settings", settings)
        if not manifest.exists():
            write_file(manifest, wanted)
        elif change := _difference("", _read(manifest), json.loads(wanted)):
            raise ValueError(f"{folder} holds another {kind} ({change}): choose another folder")
        yield


def _read(manifest: Path) -> Any:
    try:
        return json.loads(read_file(manifest, _MAX_BYTES))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{manifest} is damaged: {error}") from None


def _difference(where: str, old: Any, new: Any) -> str | None:
    if isinstance(old, dict) and isinstance(new, dict):
        changes = (_difference(f"{where}.{k}", old.get(k), new.get(k)) for k in new | old)
        return next(filter(None, changes), None)
    return None if old == new else f"{where[1:]} was {shown(old)}, and is now {shown(new)}"
