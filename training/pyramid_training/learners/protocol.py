"""All that a run knows of an algorithm."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback

from pyramid_envs.bots.base import Bot

GAMES_SEED, LEARNER_SEED, EVALUATION_SEED = range(10, 13)  # the parts of a config's seed


class Learner(Protocol):
    """After `begin` or `load_state_dict`, only `learn_round` changes what it will learn."""

    steps_per_round: int
    columns: list[str]  # the metrics that a round may give
    headline: tuple[str, str]  # the one to plot if nothing is evaluated, and its axis label
    phases: Mapping[str, range]  # steps to shade and name in that plot

    @property
    def model(self) -> BaseAlgorithm:
        """What callbacks see. Its `num_timesteps` counts the run's steps."""

    def begin(self) -> None: ...

    def learn_round(self, total_steps: int, callback: BaseCallback) -> dict[str, float]:
        """Play and update once, calling the callback's rollout and step events as SB3 does.

        The round's metrics are those returned, and those given to the model's logger.
        """

    def bot(self, seed: int, deterministic: bool) -> Bot: ...

    def save_policy(self, path: Path) -> None: ...

    def exported(self) -> bytes | None:
        """A finished run's `model.zip`, if it has one."""

    def state_dict(self) -> dict[str, Any]:
        """JSON data and arrays, under any keys but `definition`, `history` and `best_...`."""

    def load_state_dict(self, state: dict[str, Any]) -> None: ...
