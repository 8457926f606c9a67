"""A run's metrics, row by row, mirrored in progress.csv and in TensorBoard's events."""

import csv
import io
import math
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

from pyramid_training.runs.folder import RunFolder
from pyramid_training.runs.metrics import FORMAT_VERSION, STEPS


class History:
    """Checkpoints hold the rows, so a resumed run's files have no gaps and no repeats."""

    def __init__(self, folder: RunFolder, columns: list[str]) -> None:
        self._folder, self._columns = folder, columns
        self._events = folder.tensorboard / f"events.out.tfevents.{time.time_ns()}"
        self.rows: list[dict[str, float]] = []

    def open(self) -> None:
        """Write the files afresh from the rows so far."""
        self._folder.tensorboard.mkdir(exist_ok=True)
        for stale in self._folder.tensorboard.glob("events.out.tfevents.*"):
            stale.unlink()
        self._folder.progress.unlink(missing_ok=True)
        _append(self._folder.progress, _csv_line(["format_version", *self._columns]))
        _append(self._events, _record(Event(file_version="brain.Event:2")))
        self._write(self.rows)

    def add(self, metrics: Mapping[str, float]) -> None:
        self.rows.append({k: float(v) for k, v in metrics.items() if not math.isnan(v)})
        self._write(self.rows[-1:])

    def state_dict(self) -> dict[str, Any]:
        table = [[row.get(name, math.nan) for name in self._columns] for row in self.rows]
        return {"columns": self._columns, "table": np.array(table)}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.rows = [
            {name: x for name, x in zip(state["columns"], row, strict=True) if not math.isnan(x)}
            for row in state["table"].tolist()
        ]

    def _write(self, rows: list[dict[str, float]]) -> None:
        cells = ([_cell(row.get(name)) for name in self._columns] for row in rows)
        lines = (_csv_line([str(FORMAT_VERSION), *line]) for line in cells)
        _append(self._folder.progress, b"".join(lines))
        _append(self._events, b"".join(_record(_event(row)) for row in rows))


def _cell(value: float | None) -> str:
    if value is None:
        return ""
    return str(int(value)) if value.is_integer() else f"{value:.6g}"


def _csv_line(cells: Iterable[str]) -> bytes:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(cells)
    return line.getvalue().encode()


def _event(row: Mapping[str, float]) -> Event:
    event = Event(wall_time=time.time(), step=int(row[STEPS]))
    for name, value in row.items():
        event.summary.value.add(tag=name, simple_value=value)
    return event


def _record(event: Event) -> bytes:
    """Framed here: TensorBoard's own writer has a thread, which cannot report a full disk."""
    framed = io.BytesIO()
    RecordWriter(framed).write(event.SerializeToString())
    return framed.getvalue()


def _append(path: Path, content: bytes) -> None:
    try:
        with path.open("ab") as file:
            file.write(content)
    except OSError as error:
        raise OSError(f"cannot write {path}: {error.strerror}") from error
