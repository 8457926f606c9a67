"""A sweep file: a training config, the seeds, and a grid of values to try."""

# ruff: noqa: RUF012  (pydantic copies mutable defaults)

import itertools
import json
import math
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BeforeValidator, Field, model_validator

from pyramid_envs.support.checks import shown
from pyramid_envs.support.file_kinds import SWEEP, check_kind
from pyramid_envs.support.yaml_file import Document, read_yaml
from pyramid_training.config.keys import Config
from pyramid_training.config.loading import config_document, dotted_key, load_config
from pyramid_training.config.schema import KeyProblem, MayBeEmpty, Section, Whole, validate

FORMAT_VERSION = 1
MAX_RUNS = 1000


def _alternatives(values: Any) -> Any:
    if not isinstance(values, list) or not values:
        hint = " (write inner keys with dots, as in ppo.n_steps)" * isinstance(values, dict)
        raise ValueError(f"must be a list of values, such as [1, 2], not {shown(values)}{hint}")
    return values


_Listed = BeforeValidator(_alternatives)


class _SweepFile(Section):
    config: Any
    set: Annotated[dict[str, Any], MayBeEmpty] = {}
    seeds: Annotated[list[Annotated[Whole, Field(ge=0, le=2**64 - 1)]], _Listed] = [0, 1, 2]
    grid: Annotated[dict[str, Annotated[list[Any], _Listed]], MayBeEmpty] = {}
    format_version: Annotated[Whole, Field(ge=1, le=FORMAT_VERSION)] = FORMAT_VERSION

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not isinstance(self.config, str | dict):
            cause = "must be a config file, a shipped config's name, or a config's own keys"
            raise KeyProblem(("config",), cause)
        for section in ("set", "grid"):
            if "seed" in getattr(self, section):
                raise KeyProblem((section, "seed"), "list a sweep's seeds under `seeds`")
        if len(set(self.seeds)) < len(self.seeds):
            raise KeyProblem(("seeds",), "a seed appears twice")
        if (runs := len(self.seeds) * math.prod(map(len, self.grid.values()))) > MAX_RUNS:
            cause = f"makes {shown(runs)} runs with the seeds, and the limit is {MAX_RUNS:,}"
            raise KeyProblem(("grid",), cause)
        return self


class Setting(NamedTuple):
    """One point of the grid."""

    name: str
    values: dict[str, Any]
    config: Config

    @property
    def label(self) -> str:
        pairs = (
            f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in self.values.items()
        )
        return ", ".join(pairs).replace('"', "") or "as configured"


class Sweep(NamedTuple):
    settings: list[Setting]
    seeds: list[int]


def load_sweep(path: Path) -> Sweep:
    """Every setting, checked. A mistake is blamed on its own file and line."""
    check_kind(path, SWEEP)
    document = read_yaml(path)
    file = validate(_SweepFile, document)
    base = _base(file.config, document, path.parent)
    for key in file.set:
        base = base.replaced(dotted_key(key), document.part(("set", key)))
    settings: dict[str, Setting] = {}
    for picks in itertools.product(*(range(len(values)) for values in file.grid.values())):
        chosen = {k: document.part(("grid", k, i)) for k, i in zip(file.grid, picks, strict=True)}
        setting = _setting(f"setting_{len(settings) + 1}", base, chosen)
        if (first := settings.setdefault(setting.config.model_dump_json(), setting)) is not setting:
            raise document.error(("grid",), f"{first.label} and {setting.label} are the same")
    return Sweep(list(settings.values()), file.seeds)


def _base(config: Any, document: Document, folder: Path) -> Document:
    if isinstance(config, dict):
        return document.part(("config",))
    with document.blaming("config"):
        return config_document(folder / config if (folder / config).is_file() else config)


def _setting(name: str, document: Document, chosen: dict[str, Document]) -> Setting:
    for key, value in chosen.items():
        document = document.replaced(dotted_key(key), value)
    config = load_config(document)
    if not config.evaluation.against:
        raise document.error(("evaluation", "against"), "a sweep needs an opponent to compare by")
    return Setting(name, {key: value.data for key, value in chosen.items()}, config)
