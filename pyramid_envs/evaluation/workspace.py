"""A folder that belongs to one long task, which may be stopped and started again."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pyramid_envs.engine.game import Game
from pyramid_envs.io.checks import check_format_version, short_repr
from pyramid_envs.io.files import make_folder, read_file, write_file
from pyramid_envs.io.ledger import Ledger
from pyramid_envs.io.results_files import FORMAT_VERSION, as_json

_MAX_BYTES = 2**24


@contextmanager
def workspace(
    folder: Path, kind: str, settings: Mapping[str, Any], outputs: Sequence[str]
) -> Iterator[Ledger]:
    """Lock a folder that is new, or empty, or was begun with these same settings.

    Yields the ledger through which to write the files named in `outputs`.
    """
    manifest = folder / f"{kind}.json"
    make_folder(folder)
    if not manifest.exists() and any(not file.name.startswith(".") for file in folder.iterdir()):
        raise ValueError(f"{folder} holds files, but no {kind}: choose another folder")
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise ValueError(f"another process is running the {kind} in {folder}") from None
    with lock:
        if manifest.exists():
            check_settings(folder, kind, settings)
        else:
            write_settings(folder, kind, settings)
        yield Ledger.begun_in(folder, outputs)


def write_settings(folder: Path, kind: str, settings: Mapping[str, Any]) -> None:
    write_file(folder / f"{kind}.json", as_json(f"{kind} settings", settings))


def check_settings(folder: Path, kind: str, settings: Mapping[str, Any]) -> None:
    """Refuse a folder that was begun with others. It may have further keys."""
    wanted = _settings_in(as_json(f"{kind} settings", settings))
    stored = read_settings(folder / f"{kind}.json")
    if change := _difference("", {key: stored.get(key) for key in wanted}, wanted):
        raise ValueError(f"{folder} holds another {kind} ({change}): choose another folder")


def read_settings(manifest: Path) -> dict[str, Any]:
    try:
        return _settings_in(read_file(manifest, _MAX_BYTES))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"cannot read {manifest}: {error}") from None


def _settings_in(content: str | bytes) -> dict[str, Any]:
    """Which release wrote them does not matter, so long as this one knows the format."""
    settings = json.loads(content)
    if not isinstance(settings, dict):
        raise ValueError("it holds no settings")
    check_format_version(settings.pop("format_version", None), FORMAT_VERSION)
    settings.pop("package_version", None)
    if isinstance(settings.get("options"), dict):  # up to 0.3, a default could be left out
        named = settings.get("game", ""), settings.get("version", 0)
        settings["options"] = Game(*named, settings["options"]).options
    return settings


def _difference(where: str, old: Any, new: Any) -> str | None:
    if isinstance(old, dict) and isinstance(new, dict):
        changes = (_difference(f"{where}.{k}", old.get(k), new.get(k)) for k in new | old)
        return next(filter(None, changes), None)
    return (
        None if old == new else f"{where[1:]} was {short_repr(old)}, and is now {short_repr(new)}"
    )
