"""The batches of games that a tournament plays. Each is kept on disk as it comes in."""

import hashlib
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

    def save(self, folder: Path, outcomes: Array) -> None:
        folder.mkdir(exist_ok=True)
        content = np.frombuffer(outcomes.tobytes(), np.uint8)
        write_checksummed(folder / self.file_name, {self.file_name: content})

    def load(self, folder: Path, seats: int) -> Array | None:
        """Its outcomes from an earlier sitting, unless they are missing or damaged."""
        try:
            outcomes = np.frombuffer(_content(folder / self.file_name), OUTCOME)
            return outcomes.reshape(len(self.groups), seats)
        except (OSError, ValueError, KeyError):
            return None


def discard_games(folder: Path, player: int) -> None:
    """Delete that player's batches, so that they are played afresh."""
    for pattern in (f"{player}-v-*-from-*.bin", f"*-v-{player}-from-*.bin"):
        for file in folder.glob(pattern):
            file.unlink()


def _content(path: Path) -> bytes:
    try:
        return read_checksummed(path)[path.name].tobytes()
    except DamagedFile:  # or from release 0.1: the bare outcomes, then 16 bytes of checksum
        stored = read_file(path, 2**30)
        checksum = hashlib.blake2b(path.name.encode() + stored[:-16], digest_size=16)
        if checksum.digest() != stored[-16:]:
            raise
        return stored[:-16]
