"""Where files go, and how they are written without ever being half there."""

import math
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from pyramid_envs.io.checks import as_path

_NARROW_ENCODINGS = ["utf_8", "cp1252"]
_WIDE_ENCODINGS = [f"utf_{bits}{order}" for bits in (16, 32) for order in ("", "_le", "_be")]


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path to write beside `path`, and rename it over `path` once it is on the disk."""
    target = as_path(path)
    if target.is_dir():
        raise IsADirectoryError(f"cannot write {target}: it is a folder")
    draft = target.with_name(f".{secrets.token_hex(6)}.draft{target.suffix}")
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(f"cannot write {target}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def write_file(path: str | os.PathLike[str], content: str | bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except FileExistsError:
        raise ValueError(f"{path} is a file, where a folder is needed") from None


def read_file(path: str | os.PathLike[str], limit: int) -> bytes:
    """A file's bytes, refusing more than `limit` of them without reading the rest."""
    with as_path(path).open("rb") as file:
        content = file.read(limit + 1)
    if len(content) > limit:
        raise ValueError(f"{path} is larger than the limit of {limit:,} bytes")
    return content


def decoded(content: bytes) -> str:
    """A person's text, from UTF-8, UTF-16, UTF-32 or Windows-1252."""
    from charset_normalizer import from_bytes

    encodings = _WIDE_ENCODINGS if 0 in content[:8] else _NARROW_ENCODINGS
    readings = from_bytes(content, cp_isolation=encodings, threshold=math.inf)
    if not readings:
        raise ValueError("it is not text in UTF-8, UTF-16, UTF-32 or Windows-1252")
    # The shortest, since the library's own ranking takes some UTF-8 ("café €5") for Windows-1252.
    return min(map(str, readings), key=len).lstrip("\ufeff")


@cache
def cache_folder() -> Path | None:
    """The user's own writable cache folder, or None where there is none."""
    for folder in _cache_candidates():
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Compiled code is loaded from here, so nobody else may have put it there.
            mine = not hasattr(os, "geteuid") or folder.stat().st_uid == os.geteuid()
            if mine and os.access(folder, os.W_OK):
                return folder
    return None


@cache
def read_only_caches() -> list[Path]:
    """Cache folders that cannot be written, as in a container's image: the user's, or root's."""
    found = []
    for folder in _cache_candidates():
        if folder == cache_folder():
            break
        with suppress(OSError):
            if not hasattr(os, "geteuid") or folder.stat().st_uid in (0, os.geteuid()):
                found.append(folder)
    return found


def _cache_candidates() -> Iterator[Path]:
    import platformdirs

    if chosen := os.environ.get("PYRAMID_ENVS_CACHE"):
        yield Path(chosen)
    with suppress(RuntimeError):  # no home folder
        yield platformdirs.user_cache_path("pyramid-envs", appauthor=False)
    with suppress(OSError):
        user = os.geteuid() if hasattr(os, "geteuid") else "user"
        yield Path(tempfile.gettempdir()) / f"pyramid-envs-{user}"


def user_path(path: str | os.PathLike[str]) -> Path:
    """With `~` expanded. Unlike `Path.expanduser`, it lets an unknown `~name` stand."""
    return Path(os.path.expanduser(as_path(path)))  # noqa: PTH111
