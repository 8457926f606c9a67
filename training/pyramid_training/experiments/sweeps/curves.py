"""Learning curves, and the pooling of those that differ only in their seed."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Annotated, Any, Literal, NamedTuple, Self, TypeAlias

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from pyramid_envs.engine.game import Game, changed_options
from pyramid_envs.engine.internals import versioned_title
from pyramid_envs.evaluation.benchmark.tasks import task_for
from pyramid_envs.io.checks import short_repr
from pyramid_envs.kit.position import Array
from pyramid_envs.user_code.fingerprints import changed

Axis: TypeAlias = Literal["decisions", "cpu_seconds", "steps"]
Track: TypeAlias = Literal["scratch", "open"]
POLICY = "policy"  # the one fingerprint in which the seeds of a method differ
_Counts = list[Annotated[int, Field(ge=0, le=2**63)]]


class Panel(NamedTuple):
    """What is measured, and where. Only curves of one panel can be compared."""

    game: Game
    against: str | None  # for a win rate; None is the benchmark's score

    @property
    def title(self) -> str:
        changed = (f", {key}={value}" for key, value in changed_options(self.game).items())
        return f"{versioned_title(self.game)}, {self.game.num_players} seats{''.join(changed)}"


class Curve(BaseModel):
    """Of one finished run. Runs of older releases did not log all the axes."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    method: str
    track: Track
    recipe: str
    fingerprints: dict[str, str | None] = Field(default_factory=dict)
    seed: int
    game: str
    version: int
    options: dict[str, Any]
    against: str | None
    steps: _Counts = Field(min_length=1)
    decisions: _Counts | None
    cpu_seconds: list[Annotated[float, Field(ge=0)]] | None
    values: list[float]
    interval: tuple[float, float]  # of the last value
    win_rates: dict[str, float] = Field(default_factory=dict)  # behind the last score

    @cached_property
    def panel(self) -> Panel:
        return Panel(Game(self.game, self.version, self.options), self.against)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        lists = self.values, self.decisions, self.cpu_seconds
        if any(len(each) != len(self.steps) for each in lists if each is not None):
            raise ValueError("its lists differ in length")
        task = task_for(self.panel.game)
        if not self.against and (task is None or task.game != self.panel.game):
            raise ValueError("it has a score, but is not at one of the protocol's tasks")
        return self


@dataclass(frozen=True)
class Band:
    """One method in one panel, with a curve for each seed."""

    method: str
    panel: Panel
    curves: list[Curve]

    @property
    def final(self) -> list[float]:
        return [curve.values[-1] for curve in self.curves]

    def has(self, axis: Axis) -> bool:
        return all(getattr(curve, axis) is not None for curve in self.curves)

    def along(self, name: Axis | Literal["values"]) -> Array:
        """[seed, point], at the steps where every seed was measured."""
        shared = set.intersection(*(set(curve.steps) for curve in self.curves))
        rows = (zip(c.steps, getattr(c, name), strict=True) for c in self.curves)
        return np.array([[x for step, x in row if step in shared] for row in rows])


def pooled(curves: Iterable[Curve]) -> list[Band]:
    groups: dict[tuple[str, Panel], list[Curve]] = {}
    for curve in curves:
        groups.setdefault((curve.method, curve.panel), []).append(curve)
    for (method, panel), runs in groups.items():
        refusal = f"cannot pool the runs of {short_repr(method)} at {panel.title}"
        if len({run.steps[-1] for run in runs}) > 1:
            raise ValueError(f"{refusal}: they trained for different numbers of steps")
        if len({run.recipe for run in runs}) > 1:
            raise ValueError(f"{refusal}: their configs differ in more than the seed")
        pairs = combinations((run.fingerprints for run in runs), 2)
        if edited := {name for pair in pairs for name in changed(*pair)} - {POLICY}:
            raise ValueError(f"{refusal}: the {min(edited)} changed from one to another")
        if len({run.seed for run in runs}) < len(runs):
            raise ValueError(f"{refusal}: two have the same seed, and so are one run")
    return [Band(method, panel, runs) for (method, panel), runs in groups.items()]
