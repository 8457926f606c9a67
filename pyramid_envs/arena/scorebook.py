"""The batches of games that a tournament has played, kept on disk as they come in."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pyramid_envs.arena.match import OUTCOME
from pyramid_envs.kit.position import Array
from pyramid_envs.support.files import read_file, write_file

_CHECKSUM_SIZE = 16


class Batch(NamedTuple):
    pair: tuple[int, int]
    groups: range

    @property
    def file_name(self) -> str:
        return f"{self.pair[0]}-v-{self.pair[1]}-from-{self.groups.start}.bin"


class Scorebook:
    """Without a folder, it is kept in memory alone."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self.outcomes: dict[Batch, Array] = {}

    def enter(self, batch: Batch, outcomes: Array) -> None:
        self.outcomes[batch] = outcomes
        if self.folder:
            self.folder.mkdir(exist_ok=True)
            content = outcomes.tobytes()
            write_file(self.folder / batch.file_name, content + _checksum(batch, content))

    def recall(self, batch: Batch, seats: int) -> bool:
        """Read a batch from an earlier sitting. One that is missing or damaged is not recalled."""
        size = len(batch.groups) * seats * OUTCOME.itemsize
        if self.folder:
            with suppress(OSError, ValueError):
                stored = read_file(self.folder / batch.file_name, size + _CHECKSUM_SIZE)
                if stored[size:] == _checksum(batch, stored[:size]):
                    self.outcomes[batch] = np.frombuffer(stored[:size], OUTCOME).reshape(-1, seats)
        return batch in self.outcomes


def _checksum(batch: Batch, content: bytes) -> bytes:
    return hashlib.blake2b(batch.file_name.encode() + content, digest_size=_CHECKSUM_SIZE).digest()
