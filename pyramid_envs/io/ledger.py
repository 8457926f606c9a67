"""Which files we wrote, so that no command replaces or deletes a file that is a user's work."""

import hashlib
import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from pyramid_envs.io.files import cache_folder, replacing

LEDGER = ".written"


class Ledger:
    """An empty file for each of ours, named by a digest of its name and content.

    A file that is not listed is refused; or with `warn`, it is moved to `kept/` beside it.
    """

    def __init__(self, entries: Path | None, warn: Callable[[str], None] | None = None) -> None:
        self._entries, self._warn = entries, warn

    @classmethod
    def of(cls, folder: Path, warn: Callable[[str], None] | None = None) -> Self:
        """For a folder of ours, with which it travels."""
        return cls(folder / LEDGER, warn)

    @classmethod
    def for_outputs(cls) -> Self:
        """For the single files that flags name, which may be anywhere."""
        root = cache_folder()
        return cls(root and root / "written")

    @classmethod
    def begun_in(cls, folder: Path, outputs: Iterable[str]) -> Self:
        """For a folder whose work goes on, once it is known that its `outputs` can be written.

        Releases up to 0.3 kept no ledger, so what they wrote is kept in case it was edited.
        """
        files = [folder / name for name in outputs]
        if not (folder / LEDGER).exists():
            for file in filter(Path.exists, files):
                _set_aside(file)
            (folder / LEDGER).mkdir()
        (ledger := cls.of(folder)).check(files)
        return ledger

    def check(self, files: Iterable[Path]) -> None:
        for file in files:
            if not self._may_replace(file):
                raise ValueError(
                    f"cannot write {file}: it was edited, or we have no note of writing it. "
                    "Move or delete it, or choose another name"
                )

    def write(self, file: Path, content: str | bytes) -> None:
        with self.replacing(file) as draft:
            draft.write_bytes(content.encode() if isinstance(content, str) else content)

    @contextmanager
    def replacing(self, file: Path) -> Iterator[Path]:
        """Yield a path to write, which then takes the place of `file`."""
        with replacing(file) as draft:
            yield draft
            digest = _digest(file, draft)
            old, new = self._entry_of(file), self._entry(digest)
            if old != new and self._warn and not self._may_replace(file):
                self._warn(f"{file} may have been edited, so it is kept as {_set_aside(file)}")
            elif old != new:
                self.check([file])
            self._add_entry(new)  # before the renaming, so that a crash leaves neither unlisted
        self._remove_entry(old if old != new else None)

    def remove(self, file: Path) -> None:
        """Delete the file if it is ours."""
        if (entry := self._entry_of(file)) and entry.exists():
            file.unlink()
            self._remove_entry(entry)

    def _may_replace(self, file: Path) -> bool:
        if not file.exists() or (file.is_file() and not file.stat().st_size):
            return True
        return bool((entry := self._entry_of(file)) and entry.exists())

    def _entry_of(self, file: Path) -> Path | None:
        return self._entry(_digest(file, file)) if file.is_file() else None

    def _entry(self, digest: Any) -> Path | None:
        return self._entries and self._entries / digest.hexdigest()[:32]

    def _add_entry(self, entry: Path | None) -> None:
        if entry:
            entry.parent.mkdir(exist_ok=True)
            entry.touch()

    def _remove_entry(self, entry: Path | None) -> None:
        """In the cache, an entry may also stand for an equal file elsewhere."""
        if entry and entry.parent.name == LEDGER:
            with suppress(OSError):
                entry.unlink()


def _digest(file: Path, content: Path) -> Any:
    with content.open("rb") as opened:
        return hashlib.file_digest(opened, lambda: hashlib.sha256(os.fsencode(file.name)))


def _set_aside(file: Path) -> Path:
    (folder := file.with_name("kept")).mkdir(exist_ok=True)
    names = (folder / f"{number}-{file.name}" for number in itertools.count(1))
    return file.rename(next(name for name in names if not name.exists()))
