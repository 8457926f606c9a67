"""From a config to a model, with all that it needs to learn and to be resumed."""

from abc import ABC, abstractmethod
from typing import Any

from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger

from pyramid_envs.bots.factory import saved_network
from pyramid_envs.nn.value_network import ValueNetwork
from pyramid_training.config.keys import Config
from pyramid_training.runs.metrics import TD_METRICS
from pyramid_training.td.algorithm import TD


class Learner(ABC):
    """A run calls `start`, then `model.learn` with `callbacks`, and looks in between its rounds."""

    model: BaseAlgorithm
    callbacks: list[BaseCallback]
    total_steps: int  # the config's, rounded up to a rollout
    steps_per_round: int
    columns: list[str]  # the metrics that a round is known to give
    headline: tuple[str, str]  # the one to plot if nothing is evaluated, and its axis label
    imitation_steps = 0

    @abstractmethod
    def start(self, state: dict[str, Any] | None) -> None:
        """Afresh, or from a checkpoint."""

    @abstractmethod
    def state_dict(self) -> dict[str, Any]:
        """JSON data and arrays, under any keys but `definition`, `history` and `best_...`."""

    def begin_round(self) -> None:  # noqa: B027
        """What follows depends only on the config and on `state_dict`."""

    def round_metrics(self) -> dict[str, float]:
        """Beside those that were given to the model's logger."""
        return {}

    def end_training(self) -> None:  # noqa: B027
        """After the last update, and before the last evaluation."""

    def model_files(self) -> dict[str, bytes]:
        """What a finished run leaves for stable-baselines3 itself to load, by name."""
        return {}

    def close(self) -> None:  # noqa: B027
        """Training is over, for now."""


class TdLearner(Learner):
    model: TD
    headline = "train/td_error", "error in winning chances"

    def __init__(self, config: Config) -> None:
        self._first, self.callbacks, self.columns = config.initial_policy, [], list(TD_METRICS)
        self.steps_per_round = config.rollout_size
        self.total_steps = rounded_up(config.total_timesteps, config.rollout_size)
        shared = config.model_dump(include={"num_envs", "seed", "device", "threads"})
        self.model = TD("MlpPolicy", config.load_game(), **shared, **config.td.model_dump())
        self.model.set_logger(Logger(None, []))

    def start(self, state: dict[str, Any] | None) -> None:
        if state:
            self.model.load_state_dict(state)
        elif self._first:
            network = saved_network(self._first, self.model.game)
            assert isinstance(network, ValueNetwork)
            self.model.policy.take(network)

    def state_dict(self) -> dict[str, Any]:
        return self.model.state_dict()


def rounded_up(steps: int, multiple: int) -> int:
    return steps + -steps % multiple
