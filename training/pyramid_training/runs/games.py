"""A run's games: what happens in them is counted, and only its config seats the opponents."""

from typing import Any, NoReturn

import numpy as np
from stable_baselines3.common.vec_env import VecEnvWrapper

from pyramid_training.sb3.vec_env import Endings, GameVecEnv


class RunGames(VecEnvWrapper):
    def __init__(self, games: GameVecEnv) -> None:
        super().__init__(games)
        self._games, self._decisions = games, 0
        self._ended: list[Endings] = []

    def reset(self) -> Any:
        return self.venv.reset()

    def step_wait(self) -> Any:
        step = self.venv.step_wait()
        self._ended += [self._games.endings] * bool(len(self._games.endings.rows))
        return step

    def set_opponents(self, *_: object, **__: object) -> NoReturn:
        raise ValueError("a run's opponents, its past selves included, are set in its config")

    def env_method(self, method_name: str, *args: Any, **kwargs: Any) -> list[Any]:
        if method_name == "set_opponents":
            self.set_opponents()
        return self.venv.env_method(method_name, *args, **kwargs)

    def take_metrics(self) -> dict[str, float]:
        """Of the games since the last call."""
        ended, before = self._ended, self._decisions
        self._ended, self._decisions = [], self._games.batch.decisions
        metrics: dict[str, float] = {
            "rollout/decisions": self._decisions - before,
            "rollout/games": sum(len(each.rows) for each in ended),
        }
        means = {"ep_rew_mean": "returns", "ep_len_mean": "lengths", "truncated": "truncated"}
        for name, field in means.items() if ended else ():
            metrics[f"rollout/{name}"] = np.concatenate([getattr(x, field) for x in ended]).mean()
        return metrics
