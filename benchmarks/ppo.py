"""PPO's rounds of play and update, in a form that runs on the last release too."""

from stable_baselines3.common.callbacks import CallbackList

import pyramid_envs as pe
from benchmarks.timing import Work
from pyramid_training import load_config
from pyramid_training.learners.factory import make_learner
from pyramid_training.learners.hardware import cpu_settings


def ppo_rounds(game: pe.Game, **overrides: object) -> Work:
    """The game's shipped config, without imitation, evaluation or checkpoints."""
    config = load_config(game.name, {"imitation": None, "device": "cpu", **overrides})
    learner, callback = make_learner(config), CallbackList([])
    learner.begin()
    callback.init_callback(learner.model)

    def one_round() -> int:
        with cpu_settings(1):
            learner.learn_round(config.total_timesteps, callback)
        return learner.steps_per_round

    return one_round
