"""Which files we wrote, so that no command replaces or deletes a file that is a user's work."""

import hashlib
import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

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
            old, new = self._entry(file), self._entry(file, draft)
            if old != new and self._warn and not self._may_replace(file):
                self._warn(f"{file} may have been edited, so it is kept as {_set_aside(file)}")
            elif old != new:
                self.check([file])
            if new:  # before the renaming, so that a crash leaves neither unlisted
                new.parent.mkdir(exist_ok=True)
                new.touch()
        if old and old != new:
            _remove_entry(old)

    def remove(self, file: Path) -> None:
        """Delete the file if it is ours."""
        if (entry := self._entry(file)) and entry.exists():
            file.unlink()
            _remove_entry(entry)

    def _may_replace(self, file: Path) -> bool:
        if not file.exists() or (file.is_file() and not file.stat().st_size):
            return True
        return bool((entry := self._entry(file)) and entry.exists())

    def _entry(self, file: Path, draft: Path | None = None) -> Path | None:
        """The one that stands for `file` as it is, or as it will be with the content of `draft`."""
        if self._entries is None or not (content := draft or file).is_file():
            return None
        with content.open("rb") as opened:
            digest = hashlib.file_digest(opened, lambda: hashlib.sha256(os.fsencode(file.name)))
        return self._entries / digest.hexdigest()[:32]


def _remove_entry(entry: Path) -> None:
    """In the cache, an entry may also stand for an equal file elsewhere."""
    if entry.parent.name == LEDGER:
        with suppress(OSError):
            entry.unlink()


def _set_aside(file: Path) -> Path:
    (folder := file.with_name("kept")).mkdir(exist_ok=True)
    names = (folder / f"{number}-{file.name}" for number in itertools.count(1))
    return file.rename(next(name for name in names if not name.exists()))
