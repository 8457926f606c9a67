"""A run's metrics, row by row, mirrored in progress.csv and in TensorBoard's events."""

import math
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from torch.utils.tensorboard.writer import SummaryWriter

from pyramid_envs.io.ledger import Ledger
from pyramid_envs.io.results_files import as_csv
from pyramid_training.runs.folder import RunFolder
from pyramid_training.runs.metrics import STEPS

_SECONDS_BETWEEN_WRITES = 5


class History:
    """Checkpoints hold the rows, so a resumed run's files have no gaps and no repeats."""

    def __init__(
        self,
        folder: RunFolder,
        ledger: Ledger,
        columns: list[str],
        warning_of_failure: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self._folder, self._ledger, self._columns = folder, ledger, dict.fromkeys(columns)
        self._warning_of_failure, self._written_at = warning_of_failure, -math.inf
        self._events: Any = None
        self.rows: list[dict[str, float]] = []

    def add(self, metrics: Mapping[str, float]) -> None:
        self.rows.append(row := {k: float(x) for k, x in metrics.items() if not math.isnan(x)})
        self._columns |= dict.fromkeys(metrics)  # callbacks may log what they like
        with self._warning_of_failure():
            step = int(row[STEPS])  # TensorBoard drops what an earlier start logged from here on
            self._events = self._events or SummaryWriter(self._folder.tensorboard, purge_step=step)
            for name, value in row.items():
                self._events.add_scalar(name, value, step)
        if time.monotonic() - self._written_at > _SECONDS_BETWEEN_WRITES:
            self.write()

    def write(self) -> None:
        self._written_at = time.monotonic()
        with self._warning_of_failure():
            rows = [{name: _number(row.get(name)) for name in self._columns} for row in self.rows]
            self._ledger.write(self._folder.progress, as_csv(rows))
            if self._events:
                self._events.flush()

    def close(self) -> None:
        if self.rows:
            self.write()
        if self._events:
            with self._warning_of_failure():
                self._events.close()

    def state_dict(self) -> dict[str, Any]:
        table = [[row.get(name, math.nan) for name in self._columns] for row in self.rows]
        return {"columns": list(self._columns), "table": np.array(table)}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._columns |= dict.fromkeys(state["columns"])
        self.rows = [
            {name: x for name, x in zip(state["columns"], row, strict=True) if not math.isnan(x)}
            for row in state["table"].tolist()
        ]


def _number(value: float | None) -> float | None:
    if value is None:
        return None
    return int(value) if value.is_integer() else float(f"{value:.6g}")
