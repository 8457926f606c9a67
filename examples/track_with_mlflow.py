"""Send every metric of a run to MLflow, which here keeps them offline, in mlflow.db."""

from typing import Any

import mlflow
from stable_baselines3.common.logger import KVWriter

from pyramid_training import train


class ToMlflow(KVWriter):
    def write(self, key_values: dict[str, Any], key_excluded: Any, step: int = 0) -> None:
        mlflow.log_metrics(key_values, step)


mlflow.set_tracking_uri("sqlite:///mlflow.db")
with mlflow.start_run():
    train("freeze_tag_ppo_scratch", overrides={"total_timesteps": 5e4}, logger=ToMlflow())
