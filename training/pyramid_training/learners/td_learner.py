"""TD as a run's learner."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger

from pyramid_envs.bots.base import Bot
from pyramid_envs.bots.factory import policy_bot, saved_network
from pyramid_envs.bots.networks.policy_file import save_policy
from pyramid_envs.bots.networks.value_network import ValueNetwork
from pyramid_training.config.keys import Config
from pyramid_training.learners.td import TD

METRICS = {
    "time/update_share": "The share of that time spent on the update; the rest went on play.",
    "rollout/decisions": "The decisions of all seats in this round, forced ones included.",
    "rollout/games": "Games that ended in this round.",
    "rollout/game_length": "Their mean length, in the decisions of all seats.",
    "rollout/truncated": "The share of them that reached `max_decisions`.",
    "train/learning_rate": "The learning rate of this update.",
    "train/loss": "Cross-entropy with the targets. Luck in the games keeps it above 0.",
    "train/td_error": "How far the winning chances were from their targets, as a root mean square.",
    "train/standing_weight": "The weight of the standing. It starts at 1, or stays 0 if unused.",
}


class TdLearner:
    headline = "train/td_error", "error in winning chances"

    def __init__(self, config: Config) -> None:
        self._config, self._game = config, config.load_game()
        self.steps_per_round, self.columns = config.rollout_size, list(METRICS)
        self.phases: Mapping[str, range] = {}
        given: dict[str, Any] = {
            "num_envs": config.num_envs,
            "seed": config.seed,
            "device": config.device,
            "threads": config.threads,
        }
        self.model = TD("MlpPolicy", self._game, **given, **config.td.model_dump())
        self.model.set_logger(Logger(None, []))

    def begin(self) -> None:
        if self._config.initial_policy:
            network = saved_network(self._config.initial_policy, self._game)
            assert isinstance(network, ValueNetwork)
            self.model.policy.take(network)

    def learn_round(self, total_steps: int, callback: BaseCallback) -> dict[str, float]:
        self.model.set_progress(1 - self.model.num_timesteps / total_steps)
        started = time.perf_counter()
        self.model.collect(callback)
        collected = time.perf_counter()
        self.model.train()
        share = 1 - (collected - started) / (time.perf_counter() - started)
        return {"time/update_share": share}

    def bot(self, seed: int, deterministic: bool) -> Bot:
        return policy_bot(self.model.value_network(), self._game, seed)

    def save_policy(self, path: Path) -> None:
        save_policy(self.model.value_network(), path, self._config.policy_dtype)

    def exported(self) -> None:
        """The policy file is all there is."""

    def state_dict(self) -> dict[str, Any]:
        return self.model.state_dict()

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.model.load_state_dict(state)
