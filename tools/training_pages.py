"""Fill the tables of config keys and metrics from the code: `python -m tools.training_pages`."""

import json
from pathlib import Path

from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from pyramid_envs.io.files import write_file
from pyramid_envs.render.markdown import table
from pyramid_training.config.keys import Config
from pyramid_training.runs.metrics import (
    EVALUATION_METRICS,
    GAME_METRICS,
    IMITATION_METRICS,
    PPO_METRICS,
    TD_METRICS,
    TIME_METRICS,
)
from tools.game_pages import BLOCK

PAGES = [
    Path(__file__).parents[1] / "docs" / name
    for name in ("config.md", "training.md", "value-learning.md")
]


def default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    as_yaml = json.dumps(to_jsonable_python(field.default)).replace('"', "")
    return f"`{as_yaml}`"


def keys() -> str:
    rows = [(f"`{key}`", default(field), field.description) for key, field in Config.leaves()]
    return table(("key", "default", "meaning"), rows)


def metrics() -> str:
    meanings = TIME_METRICS | GAME_METRICS | PPO_METRICS | IMITATION_METRICS | EVALUATION_METRICS
    return table(("metric", "meaning"), [(f"`{name}`", text) for name, text in meanings.items()])


def td_metrics() -> str:
    return table(("metric", "meaning"), [(f"`{name}`", text) for name, text in TD_METRICS.items()])


TABLES = {"keys": keys, "metrics": metrics, "td_metrics": td_metrics}


def current_page(page: Path) -> str:
    text = page.read_text(encoding="utf-8")
    return BLOCK.sub(lambda block: block[1] + TABLES[block[2]]() + block[3], text)


if __name__ == "__main__":
    for path in PAGES:
        write_file(path, current_page(path))
