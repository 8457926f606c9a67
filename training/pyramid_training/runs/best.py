"""A run's best policy so far. Checkpoints hold a copy, from which a lost one comes back."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from pyramid_envs.bots.factory import make_bot
from pyramid_envs.engine.game import Game
from pyramid_envs.io.ledger import Ledger


class BestPolicy:
    def __init__(self, path: Path, ledger: Ledger) -> None:
        self._ledger = ledger
        self._path, self._score, self._content = path, -math.inf, b""

    def offer(self, score: float, save: Callable[[Path], None]) -> None:
        if score >= self._score:
            with self._ledger.replacing(self._path) as draft:
                save(draft)
            self._score, self._content = score, self._path.read_bytes()

    def restore_if_lost(self, game: Game, warn: Callable[[str], None]) -> bool:
        """Check the file of a resumed run. Gives False if it is lost for good."""
        if self._score == -math.inf:
            return True
        try:
            make_bot(self._path, game)
        except ValueError as problem:
            if not self._content:  # release 0.1 kept no copy
                warn(f"{problem}; the best policy is chosen afresh from here on")
                self._score = -math.inf
                return False
            warn(f"{problem}; it is restored from the checkpoint")
            self._ledger.write(self._path, self._content)
        self._content = self._content or self._path.read_bytes()
        return True

    def state_dict(self) -> dict[str, Any]:
        return {"best_return": self._score, "best_policy": np.frombuffer(self._content, np.uint8)}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._score, self._content = state["best_return"], bytes(state.get("best_policy", b""))
