"""From a run's folder to its curves."""

import hashlib
import json
import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import numpy as np

from pyramid_envs.engine.game import changed_options
from pyramid_envs.io.yaml_file import read_yaml
from pyramid_training.config.fingerprints import run_fingerprints
from pyramid_training.config.identity import identity
from pyramid_training.config.keys import LATEST, PAST, Config
from pyramid_training.config.labels import labels_in
from pyramid_training.config.schema import validate
from pyramid_training.experiments.sweeps.curves import POLICY, Curve, Panel, Track
from pyramid_training.runs.folder import RunFolder
from pyramid_training.runs.metrics import STEPS, read_progress, relabelled, shares_against


def runs_under(folder: Path, pattern: str = "*") -> list[RunFolder]:
    """In the order of their names, with seed_9 before seed_10."""
    found = (file.parent for file in folder.glob(f"{pattern}/config.yaml"))
    return [RunFolder(path) for path in sorted(found, key=lambda p: (p.parent, len(p.name), p))]


def earlier_defaults(folder: Path) -> dict[str, Any]:
    """Of the runs in this folder, one for each seed, if another release began any."""
    return next(filter(None, (run.earlier_defaults() for run in runs_under(folder))), {})


def check_unedited(folder: Path, config: Config) -> None:
    """Refuse to carry on with the runs in this folder after an edit of what they use."""
    now = run_fingerprints(config)
    for run in runs_under(folder):
        run.check_unedited(now)


def stored_config(run: RunFolder) -> Config:
    """As it was resolved. The policies that it names need not be on this machine."""
    return validate(Config, read_yaml(run.config))


def track_of(config: Config) -> Track:
    """The narrowest that allows all its keys. TD looks ahead, and so needs the model."""
    if config.algorithm == "td":
        helped = config.td.inputs != "observation" or config.td.standing is not False
    else:
        rivals = {name for name, weight in config.weights_at(0.5).items() if weight}
        taught = config.imitation and config.imitation.steps
        helped = bool(taught or config.shaping or config.cancel_luck)
        helped |= not rivals <= {LATEST, PAST, "random"}
    if helped or config.initial_policy:
        return "open"
    return "with-model" if config.algorithm == "td" else "model-free"


def recipe_of(config: Config, *also_apart: str) -> str:
    """Equal for configs that train alike, whatever their seed, their task and their evaluation.

    A key at its default is left out, and so is a switch that is off where the default is None.
    So a key that a later release adds changes nothing.
    """
    apart = "seed", "game", "version", "options.", "evaluation.", *also_apart
    usual = identity(Config.model_validate({"game": config.game, "algorithm": config.algorithm}))
    keys = {k: x for k, x in identity(config).items() if k not in usual or usual[k] != x}
    keys = {k: x for k, x in keys.items() if x is not False or usual.get(k, True) is not None}
    keys = {key: value for key, value in keys.items() if not key.startswith(apart)}
    keys |= {"algorithm": config.algorithm, "steps": config.total_timesteps}
    return digest_of(keys | {"options": changed_options(config.load_game())})


def digest_of(data: object) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True, default=str).encode()).hexdigest()[:12]


class RunLog:
    def __init__(self, folder: RunFolder) -> None:
        self.folder, self.config = folder, stored_config(folder)
        self._labels = labels_in(self.config)
        try:
            logged = read_progress(folder.progress)
            self._log = {relabelled(name, self._labels): x for name, x in logged.items()}
            self.steps = list(map(int, self._log[STEPS]))
        except (ValueError, LookupError, OverflowError) as error:
            raise ValueError(f"cannot read {folder.progress}: {error}") from None

    @classmethod
    def finished(cls, folder: RunFolder) -> Self | None:
        """None unless the run, and its log, have reached the end."""
        if not all(map(Path.exists, (folder.config, folder.final_policy, folder.progress))):
            return None
        log = cls(folder)
        return log if max(log.steps, default=0) >= log.config.total_timesteps else None

    @property
    def fingerprints(self) -> dict[str, str | None]:
        """Those that it began with, and that of its final policy's file."""
        policy = self.folder.final_policy
        own = (
            {POLICY: hashlib.sha256(policy.read_bytes()).hexdigest()[:16]}
            if policy.exists()
            else {}
        )
        return self.folder.stored_fingerprints() | own

    def win_rates(self, method: str) -> Iterator[Curve]:
        """Its share of the wins in its own evaluations, against each opponent."""
        rows = [
            dict(zip(self._log, row, strict=True)) for row in zip(*self._log.values(), strict=True)
        ]
        for rival in self.config.evaluation.against:
            found = zip(
                self.steps, (shares_against(self._labels[rival], x) for x in rows), strict=True
            )
            if shares := {step: share for step, share in found if share}:
                values, (_, low, high) = {k: x[0] for k, x in shares.items()}, shares[max(shares)]
                panel, evaluation = Panel(self.config.load_game(), rival), self.config.evaluation
                fields = {"interval": (low, high), "deterministic": evaluation.deterministic}
                yield self.curve(method, panel, values, **fields)

    def last(self, rival: str, measure: str) -> float:
        """In its last evaluation against that opponent."""
        return [*self._logged(f"eval/{self._labels[rival]}/{measure}").values()][-1]

    def curve(
        self,
        method: str,
        panel: Panel,
        values: Mapping[int, float],
        **fields: Any,
    ) -> Curve:
        """`values` are by step."""
        each_round = self._logged("rollout/decisions")
        so_far = {0: 0} | dict(zip(each_round, np.cumsum([*each_round.values()]), strict=True))
        counted = so_far if so_far.keys() >= {*self.steps} else {}
        decisions, cpu_seconds = (
            [logged[step] for step in values] if logged.keys() >= values.keys() else None
            for logged in (counted, self._logged("time/cpu_seconds"))
        )
        return Curve(
            method=method,
            track=track_of(self.config),
            recipe=recipe_of(self.config),
            fingerprints=self.fingerprints,
            seed=self.config.seed,
            game=panel.game.name,
            version=panel.game.version,
            options=panel.game.options,
            against=panel.against,
            steps=list(values),
            decisions=decisions,
            cpu_seconds=cpu_seconds,
            values=list(values.values()),
            **self._history() | fields,
        )

    def _history(self) -> dict[str, Any]:
        """Which releases trained it, and whether it was extended, which reshapes its schedules."""
        starts: Any = self.folder.earlier_starts(lambda _: None)
        with suppress(LookupError, TypeError, AttributeError):  # the file is damaged
            releases = dict.fromkeys(start["packages"]["pyramid-envs"] for start in starts)
            totals = {x["total_timesteps"] for x in starts if "total_timesteps" in x}
            # Up to release 0.3, only a start's command shows that it set another total.
            commands = (x["command"] for x in starts[1:] if "total_timesteps" not in x)
            resets = (" ".join(words) for words in commands if "--resume" in words)
            return {
                "package_version": " and ".join(releases) or None,
                "extended": len(totals) > 1 or any("total_timesteps" in x for x in resets),
            }
        return {}

    def _logged(self, metric: str) -> dict[int, Any]:
        pairs = zip(self.steps, self._log.get(metric, ()), strict=False)
        return {step: value for step, value in pairs if not math.isnan(value)}
