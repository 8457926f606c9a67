"""A sweep file: one training config or several, the seeds, and a grid of values to try."""

# ruff: noqa: RUF012  (pydantic copies mutable defaults)

import itertools
import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BeforeValidator, Field, model_validator

from pyramid_envs.io.checks import short_repr
from pyramid_envs.io.file_kinds import SWEEP, check_kind
from pyramid_envs.io.yaml_file import Document, Key, read_yaml
from pyramid_training.config.keys import Config
from pyramid_training.config.loading import config_document, dotted_key, resolved
from pyramid_training.config.schema import KeyProblem, MayBeEmpty, Section, Whole, validate
from pyramid_training.experiments.sweeps.run_log import earlier_defaults

FORMAT_VERSION = 1
MAX_RUNS = 1000
UNCHANGED = "as configured"

_TASK_KEYS = "game", "options.num_players"


def _alternatives(values: Any) -> Any:
    if not isinstance(values, list) or not values:
        hint = " (write inner keys with dots, as in ppo.n_steps)" * isinstance(values, dict)
        raise ValueError(
            f"must be a list of values, such as [1, 2], not {short_repr(values)}{hint}"
        )
    return values


_Listed = BeforeValidator(_alternatives)


class _SweepFile(Section):
    config: Any = None
    configs: Any = None
    set: Annotated[dict[str, Any], MayBeEmpty] = {}
    seeds: Annotated[list[Annotated[Whole, Field(ge=0, le=2**64 - 1)]], _Listed] = [0, 1, 2]
    grid: Annotated[dict[str, Annotated[list[Any], _Listed]], MayBeEmpty] = {}
    format_version: Annotated[Whole, Field(ge=1, le=FORMAT_VERSION)] = FORMAT_VERSION

    @property
    def sources(self) -> dict[Key, Any]:
        """Each config, by where it stands in the file."""
        if "config" in self.model_fields_set:
            return {("config",): self.config}
        if not (self.configs and isinstance(self.configs, list | dict)):
            raise KeyProblem(("configs",), "must be a list of configs, or `name: config` lines")
        listed = self.configs.items() if isinstance(self.configs, dict) else enumerate(self.configs)
        return {("configs", name): config for name, config in listed}

    def name_at(self, key: Key) -> str:
        """Of one of `configs`: as it is given, or else its file's."""
        if isinstance(self.configs, dict):
            return str(key[-1])
        config = self.sources[key]
        return config if isinstance(config, str) else f"config {int(key[-1]) + 1}"

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len({"config", "configs"} & self.model_fields_set) != 1:
            name = "configs" if "configs" in self.model_fields_set else "config"
            raise KeyProblem((name,), "one of `config` and `configs` is required, and not both")
        for key, config in self.sources.items():
            if not isinstance(config, str | dict):
                cause = "must be a config file, a shipped config's name, or a config's own keys"
                raise KeyProblem(key, cause)
        for section in ("set", "grid"):
            if "seed" in getattr(self, section):
                raise KeyProblem((section, "seed"), "list a sweep's seeds under `seeds`")
        if len(set(self.seeds)) < len(self.seeds):
            raise KeyProblem(("seeds",), "a seed appears twice")
        runs = math.prod(map(len, (self.seeds, self.sources, *self.grid.values())))
        if runs > MAX_RUNS:
            cause = f"makes {short_repr(runs)} runs with the seeds, and the limit is {MAX_RUNS:,}"
            raise KeyProblem(("grid" if self.grid else "configs",), cause)
        return self


class Setting(NamedTuple):
    """One config at one point of the grid. With `configs`, `values` begins with its name."""

    name: str
    values: dict[str, Any]
    config: Config

    @property
    def label(self) -> str:
        return _label(self.values) or UNCHANGED


def method_label(values: Mapping[str, Any]) -> str:
    """Settings that differ only in their game or number of seats are one method."""
    return _label({key: value for key, value in values.items() if key not in _TASK_KEYS})


def _label(values: Mapping[str, Any]) -> str:
    pairs = (
        str(value) if key == "config" else f"{key}={json.dumps(value, ensure_ascii=False)}"
        for key, value in values.items()
    )
    return ", ".join(pairs).replace('"', "")


class Sweep(NamedTuple):
    settings: list[Setting]
    seeds: list[int]


def load_sweep(path: Path, out: Path | None = None) -> Sweep:
    """Every setting, checked. A mistake is blamed on its own file and line.

    If an earlier release began the sweep in `out`, it keeps the defaults that it had.
    """
    check_kind(path, SWEEP)
    document = read_yaml(path)
    file = validate(_SweepFile, document)
    settings: dict[str, Setting] = {}
    points = itertools.product(*(range(len(values)) for values in file.grid.values()))
    bases = {key: _base(file, key, document, path.parent) for key in file.sources}
    for key, picks in itertools.product(bases, points):
        chosen = {k: document.part(("grid", k, i)) for k, i in zip(file.grid, picks, strict=True)}
        named = {"config": file.name_at(key)} if file.configs else {}
        values = named | {name: value.data for name, value in chosen.items()}
        folder = f"setting_{len(settings) + 1}"
        earlier = earlier_defaults(out / folder) if out else {}
        setting = Setting(folder, values, _config(bases[key], chosen, earlier))
        if (first := settings.setdefault(setting.config.model_dump_json(), setting)) is not setting:
            cause = f"{first.label} and {setting.label} are the same"
            raise document.error(("grid" if file.grid else "configs",), cause)
    return Sweep(list(settings.values()), file.seeds)


def _base(file: _SweepFile, key: Key, document: Document, folder: Path) -> Document:
    """One of the configs, with `set` applied."""
    if isinstance(config := file.sources[key], dict):
        base = document.part(key)
    else:
        with document.blaming(*key):
            base = config_document(folder / config if (folder / config).is_file() else config)
    for name in file.set:
        base = base.replaced(dotted_key(name), document.part(("set", name)))
    return base


def _config(document: Document, chosen: dict[str, Document], earlier: dict[str, Any]) -> Config:
    for key, value in chosen.items():
        document = document.replaced(dotted_key(key), value)
    config = resolved(document, earlier)
    if not config.evaluation.against:
        raise document.error(("evaluation", "against"), "a sweep needs an opponent to compare by")
    return config
