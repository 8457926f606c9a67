"""Optuna searches PPO's settings through `train`, and prunes the runs that fall behind."""

import tempfile
from typing import Any

import optuna
from stable_baselines3.common.logger import KVWriter

from pyramid_training import train

METRIC = "eval/heuristic/mean_return"


class Reporting(KVWriter):
    """Gets each row of a run's metrics, and tells Optuna of each evaluation."""

    def __init__(self, trial: optuna.Trial) -> None:
        self.trial, self.score = trial, -1.0

    def write(self, key_values: dict[str, Any], key_excluded: Any, step: int = 0) -> None:
        if METRIC in key_values:
            self.score = key_values[METRIC]
            self.trial.report(self.score, step)
            if step and self.trial.should_prune():
                raise optuna.TrialPruned


def main(trials: int = 12, steps: int = 300_000) -> optuna.Study:
    def objective(trial: optuna.Trial) -> float:
        config = {
            "game": "freeze_tag",
            "total_timesteps": steps,
            "ppo": {
                "learning_rate": trial.suggest_float("learning_rate", 1e-5, 1e-2, log=True),
                "gae_lambda": trial.suggest_float("gae_lambda", 0.3, 1),
            },
            "evaluation": {"every": steps // 3, "games": 200, "against": "heuristic"},
        }
        with tempfile.TemporaryDirectory() as folder:
            train(config, folder, quiet=True, logger=(reporting := Reporting(trial)))
        return reporting.score

    study = optuna.create_study(
        direction="maximize",
        sampler=optuna.samplers.TPESampler(seed=0),
        pruner=optuna.pruners.MedianPruner(n_startup_trials=2),
    )
    study.optimize(objective, n_trials=trials)
    print(f"Best: a mean return of {study.best_value:.2f} with {study.best_params}")
    return study


if __name__ == "__main__":
    main()
