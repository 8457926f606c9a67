"""A run's metrics, row by row, mirrored in progress.csv and in TensorBoard's events."""

import csv
import io
import math
import re
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

from pyramid_envs.arena.reports import as_cell
from pyramid_envs.support.files import write_file
from pyramid_envs.support.ledger import Ledger
from pyramid_training.runs.folder import RunFolder
from pyramid_training.runs.metrics import FORMAT_VERSION, STEPS

Row = Mapping[str, float]


class History:
    """Checkpoints hold the rows, so a resumed run's files have no gaps and no repeats.

    A file that cannot be written falls behind, until `catch_up` can write it afresh.
    """

    def __init__(
        self,
        folder: RunFolder,
        ledger: Ledger,
        columns: list[str],
        forgiving: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self._folder, self._columns, self._forgiving = folder, columns, forgiving
        self._events = folder.tensorboard / f"events.out.tfevents.{time.time_ns()}"
        self._ledger = ledger
        self._up_to_date: set[Path] = set()
        self.rows: list[dict[str, float]] = []

    def catch_up(self) -> None:
        for path, encode in self._files():
            if path not in self._up_to_date:
                with self._forgiving():
                    path.parent.mkdir(exist_ok=True)
                    write = write_file if path == self._events else self._ledger.write
                    write(path, encode(self.rows, True))
                    self._up_to_date.add(path)
        with self._forgiving():
            for stale in {*self._folder.tensorboard.glob("events.out.tfevents.*")} - {self._events}:
                if re.fullmatch(r"\.\d+", stale.name.removeprefix("events.out.tfevents")):  # ours
                    stale.unlink()

    def add(self, metrics: Row) -> None:
        self.rows.append({k: float(v) for k, v in metrics.items() if not math.isnan(v)})
        for path, encode in self._files():
            if path in self._up_to_date:
                self._up_to_date.remove(path)
                with self._forgiving():
                    _append(path, content := encode(self.rows[-1:], False))
                    if path != self._events:
                        self._ledger.extend(path, content)
                    self._up_to_date.add(path)
        if self._add_columns(metrics):
            self._up_to_date.discard(self._folder.progress)
            self.catch_up()

    def state_dict(self) -> dict[str, Any]:
        table = [[row.get(name, math.nan) for name in self._columns] for row in self.rows]
        return {"columns": self._columns, "table": np.array(table)}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._add_columns(state["columns"])
        self.rows = [
            {name: x for name, x in zip(state["columns"], row, strict=True) if not math.isnan(x)}
            for row in state["table"].tolist()
        ]

    def _add_columns(self, names: Iterable[str]) -> bool:
        """Callbacks may log what they like."""
        new = [name for name in names if name not in self._columns]
        self._columns = self._columns + new
        return bool(new)

    def _files(self) -> list[tuple[Path, Callable[[Iterable[Row], bool], bytes]]]:
        return [(self._folder.progress, self._as_csv), (self._events, _as_events)]

    def _as_csv(self, rows: Iterable[Row], with_header: bool) -> bytes:
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        if with_header:
            writer.writerow(["format_version", *map(as_cell, self._columns)])
        for row in rows:
            writer.writerow([FORMAT_VERSION, *(_number(row.get(name)) for name in self._columns)])
        return text.getvalue().encode()


def _number(value: float | None) -> str:
    if value is None:
        return ""
    return str(int(value)) if value.is_integer() else f"{value:.6g}"


def _as_events(rows: Iterable[Row], with_header: bool) -> bytes:
    """Framed here: TensorBoard's own writer has a thread, which cannot report a full disk."""
    framed = io.BytesIO()
    writer = RecordWriter(framed)
    if with_header:
        writer.write(Event(file_version="brain.Event:2").SerializeToString())
    for row in rows:
        event = Event(wall_time=time.time(), step=int(row[STEPS]))
        for name, value in row.items():
            event.summary.value.add(tag=name, simple_value=value)
        writer.write(event.SerializeToString())
    return framed.getvalue()


def _append(path: Path, content: bytes) -> None:
    if not path.exists():
        raise OSError(f"{path} has gone")
    try:
        with path.open("ab") as file:
            file.write(content)
    except OSError as error:
        raise OSError(f"cannot write {path}: {error.strerror or error}") from error
