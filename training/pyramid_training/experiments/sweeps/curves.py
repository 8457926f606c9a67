"""Learning curves, and the pooling of those that differ only in their seed."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Annotated, Any, Literal, NamedTuple, Self, TypeAlias, get_args

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from pyramid_envs.engine.game import Game, changed_options
from pyramid_envs.engine.internals import versioned_title
from pyramid_envs.evaluation.benchmark.tasks import VERSION, task_for
from pyramid_envs.io.checks import short_repr
from pyramid_envs.kit.position import Array
from pyramid_envs.user_code.fingerprints import changed

Axis: TypeAlias = Literal["decisions", "cpu_seconds", "steps"]
# From the narrowest to the widest. Protocol 1 had `scratch` in place of the first two.
Track: TypeAlias = Literal["model-free", "with-model", "scratch", "open"]
TRACKS: tuple[Track, ...] = "model-free", "with-model", "open"
TOLERANCE = 0.05  # the share of its budget by which a run may miss it
POLICY = "policy"  # the one fingerprint in which the seeds of a method differ
_Counts = list[Annotated[int, Field(ge=0, le=2**63)]]


def widest_track(tracks: Iterable[Track]) -> Track:
    return max(tracks, key=get_args(Track).index)


class Budget(BaseModel):
    """What each run of a benchmark may spend. With both, it ends at the first that it reaches."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    steps: Annotated[int, Field(ge=1, le=2**63)] | None = None
    cpu_seconds: Annotated[float, Field(gt=0)] | None = None

    def share(self, steps: int, cpu_seconds: float) -> float:
        return max(steps / (self.steps or math.inf), cpu_seconds / (self.cpu_seconds or math.inf))

    def __str__(self) -> str:
        limits = [f"{self.steps:,} steps"] if self.steps else []
        limits += [f"{self.cpu_seconds:,g} CPU seconds"] if self.cpu_seconds else []
        return " or ".join(limits)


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

    protocol: int = VERSION
    method: str
    method_id: str = ""  # equal at all the tasks of one entry to the benchmark
    track: Track
    used: list[str] = Field(default_factory=list)  # of what some tracks do not allow
    budget: Budget | None = None  # with one, `steps` are those that the benchmark counted
    recipe: str
    package_version: str | None = None
    extended: bool = False  # whether it was given more steps after it began
    fingerprints: dict[str, str | None] = Field(default_factory=dict)
    seed: int
    game: str
    version: int
    options: dict[str, Any]
    against: str | None
    deterministic: bool | None = None  # of the evaluations behind a win rate
    steps: _Counts = Field(min_length=1)
    decisions: _Counts | None
    cpu_seconds: list[Annotated[float, Field(ge=0)]] | None
    values: list[float]
    interval: tuple[float, float]  # of the last value
    win_rates: dict[str, float] = Field(default_factory=dict)  # behind the last score

    @cached_property
    def panel(self) -> Panel:
        return Panel(Game(self.game, self.version, self.options), self.against)

    @property
    def spent(self) -> float:
        """The share of its budget, or 1 if it had none."""
        seconds = self.cpu_seconds[-1] if self.cpu_seconds else 0
        return self.budget.share(self.steps[-1], seconds) if self.budget else 1.0

    @property
    def is_on_budget(self) -> bool:
        return abs(self.spent - 1) <= TOLERANCE + 1e-9

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        lists = self.values, self.decisions, self.cpu_seconds
        if any(len(each) != len(self.steps) for each in lists if each is not None):
            raise ValueError("its lists differ in length")
        task = task_for(self.panel.game, self.protocol)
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
        """[seed, point], where every seed was measured: at the same steps, or share of a budget."""
        if self.curves[0].budget:
            points = min(len(curve.steps) for curve in self.curves)
            return np.array([getattr(curve, name)[-points:] for curve in self.curves])
        shared = set.intersection(*(set(curve.steps) for curve in self.curves))
        rows = (zip(c.steps, getattr(c, name), strict=True) for c in self.curves)
        return np.array([[x for step, x in row if step in shared] for row in rows])


def pooled(curves: Iterable[Curve]) -> list[Band]:
    groups: dict[tuple[str, Panel], list[Curve]] = {}
    for curve in curves:
        groups.setdefault((curve.method, curve.panel), []).append(curve)
    for (method, panel), runs in groups.items():
        refusal = f"cannot pool the runs of {short_repr(method)} at {panel.title}"
        if len({run.budget or run.steps[-1] for run in runs}) > 1:
            raise ValueError(f"{refusal}: they trained for different numbers of steps")
        if len({run.recipe for run in runs}) > 1:
            raise ValueError(f"{refusal}: their configs differ in more than the seed")
        pairs = combinations((run.fingerprints for run in runs), 2)
        if edited := {name for pair in pairs for name in changed(*pair)} - {POLICY}:
            raise ValueError(f"{refusal}: the {min(edited)} changed from one to another")
        if len({run.seed for run in runs}) < len(runs):
            raise ValueError(f"{refusal}: two have the same seed, and so are one run")
    return [Band(method, panel, runs) for (method, panel), runs in groups.items()]
