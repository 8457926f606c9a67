"""The batches of games that a tournament has played, kept on disk as they come in."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pyramid_envs.evaluation.matches.match import OUTCOME
from pyramid_envs.io.checksummed import DamagedFile, read_checksummed, write_checksummed
from pyramid_envs.io.files import read_file
from pyramid_envs.kit.position import Array


class Batch(NamedTuple):
    pair: tuple[int, int]
    groups: range

    @property
    def file_name(self) -> str:
        return f"{self.pair[0]}-v-{self.pair[1]}-from-{self.groups.start}.bin"


class StoredBatches:
    """Without a folder, it is kept in memory alone."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self.outcomes: dict[Batch, Array] = {}

    def enter(self, batch: Batch, outcomes: Array) -> None:
        self.outcomes[batch] = outcomes
        if self.folder:
            self.folder.mkdir(exist_ok=True)
            content = np.frombuffer(outcomes.tobytes(), np.uint8)
            write_checksummed(self.folder / batch.file_name, {batch.file_name: content})

    def discard(self, player: int) -> None:
        """Delete that player's games, so that they are played afresh."""
        for pattern in (f"{player}-v-*-from-*.bin", f"*-v-{player}-from-*.bin"):
            for file in self.folder.glob(pattern) if self.folder else ():
                file.unlink()

    def recall(self, batch: Batch, seats: int) -> bool:
        """Read a batch from an earlier sitting. One that is missing or damaged is not recalled."""
        if self.folder:
            with suppress(OSError, ValueError, KeyError):
                outcomes = np.frombuffer(_content(self.folder / batch.file_name), OUTCOME)
                self.outcomes[batch] = outcomes.reshape(len(batch.groups), seats)
        return batch in self.outcomes


def _content(path: Path) -> bytes:
    try:
        return read_checksummed(path)[path.name].tobytes()
    except DamagedFile:  # or from release 0.1: the bare outcomes, then 16 bytes of checksum
        stored = read_file(path, 2**30)
        checksum = hashlib.blake2b(path.name.encode() + stored[:-16], digest_size=16)
        if checksum.digest() != stored[-16:]:
            raise
        return stored[:-16]
