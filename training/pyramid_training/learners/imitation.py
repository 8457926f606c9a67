"""Learning to copy a bot, on positions that the learner more and more reaches by itself."""

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback

from pyramid_envs.bots.base import BuiltInBot
from pyramid_envs.bots.factory import make_bot
from pyramid_envs.bots.scripted.simple import RandomBot
from pyramid_envs.kit.position import Array
from pyramid_training.config.keys import Imitation
from pyramid_training.learners.ppo import LeanPPO
from pyramid_training.learners.ppo_update import updating
from pyramid_training.learners.vec_env import Endings


class Teacher:
    """Labels every decision of a rollout. The critic learns the returns that follow."""

    def __init__(self, model: LeanPPO, settings: Imitation) -> None:
        bot = make_bot(settings.bot, model.games.game)
        assert isinstance(bot, BuiltInBot)
        self._model, self._settings, self._bot = model, settings, bot
        self._random = RandomBot(model.games.game, 0)
        self._remaining = 1.0

    def set_progress(self, remaining: float) -> None:
        self._remaining = remaining

    def collect(self, callback: BaseCallback) -> Endings:
        """Fill the model's rollout buffer, with the teacher's choices as its actions."""
        tables, rng = self._model.games.batch.tables, self._model.rng
        share = self._settings.teacher_share(self._remaining)
        labels = []

        def steer(own: Array) -> Array:
            taught, lots = (
                self._bot.choose(tables.positions, tables.bot_streams),
                rng.random((2, len(own))),
            )
            smoothed = lots[0] < self._settings.smoothing
            at_random = self._random.choose(tables.positions, tables.bot_streams)
            labels.append(np.where(smoothed, at_random, taught))
            return np.where(lots[1] < share, taught, own)

        endings = self._model.collect(callback, steer)
        self._model.rollout_buffer.actions[:, :, 0] = labels
        return endings

    def train(self) -> None:
        model, settings = self._model, self._settings
        model.set_learning_rate(settings.learning_rate(self._remaining))
        measured = []
        with updating(model.policy, model.max_grad_norm) as update:
            for samples in model.minibatches(settings.batch_size, settings.n_epochs):
                values, log_probs, _ = assessed = update.assess(samples)
                errors = values - samples.returns
                measured.append(
                    {
                        "policy_loss": -log_probs.mean(),
                        "value_loss": np.mean(errors**2),
                        "agreement": np.exp(log_probs).mean(),
                    }
                )
                gradient = np.zeros_like(assessed)  # of policy_loss + vf_coef * value_loss
                gradient[0], gradient[1] = 2 * model.vf_coef * errors, -1
                update.descend(gradient / len(errors))
        model.record("imitation", measured)
