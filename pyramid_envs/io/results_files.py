"""Results as JSON and CSV. Players' names are users' text, and stay text."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from pyramid_envs.io.console import printable

FORMAT_VERSION = 1


def as_json(kind: str, content: Mapping[str, Any]) -> str:
    """A document that names its format. Dataclasses become objects."""
    header = {
        "format": f"pyramid-envs {kind}",
        "format_version": FORMAT_VERSION,
        "package_version": version("pyramid-envs"),
    }
    return json.dumps({**header, **content}, indent=1, default=asdict, allow_nan=False) + "\n"


def as_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["format_version", *map(as_cell, rows[0])])
    writer.writerows([FORMAT_VERSION, *map(as_cell, row.values())] for row in rows)
    return text.getvalue()


def as_cell(value: Any) -> Any:
    if isinstance(value, dict | list | bool):
        return json.dumps(value)
    if not isinstance(value, str):
        return value
    looks_like_a_formula = value.lstrip().startswith(("=", "+", "-", "@"))
    return "'" * looks_like_a_formula + printable(value)
