"""Learning to copy a bot, on positions that the learner more and more reaches by itself."""

import copy
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.utils import update_learning_rate
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper

from pyramid_envs.bots.base import (
    Bot,
    BuiltInBot,
    ask,
    ask_batch,
    prepare,
    remembers,
    takes_batches,
)
from pyramid_envs.bots.scripted import RandomBot
from pyramid_envs.envs.seat_batch import SeatBatch
from pyramid_envs.kit.position import Array
from pyramid_training.config.keys import Imitation
from pyramid_training.sb3.fast_ppo import FastMaskablePPO
from pyramid_training.sb3.sparse.update import SparseUpdate, check_gradient


class Teaching(VecEnvWrapper):
    """Asks a teacher at each of the first `steps` steps, and lets it make a share of the moves."""

    def __init__(self, env: VecEnv, teacher: Bot, settings: Imitation, steps: int) -> None:
        super().__init__(env)
        self.settings, self.steps, self.steps_taken = settings, steps, 0
        self.labels: list[Array] = []  # its choices, smoothed, since they were last taken
        self._batch: SeatBatch = self.unwrapped.batch  # type: ignore[attr-defined]
        self._teacher, self._random = teacher, RandomBot(self._batch.game, 0)
        self._in_each_game: dict[int, Bot] = {}

    @property
    def remaining(self) -> float:
        return 1 - self.steps_taken / self.steps

    def reset(self) -> Any:
        return self.venv.reset()

    def step_async(self, actions: Array) -> None:
        if self.steps_taken < self.steps:
            seated, taught = self._batch.seated, self._taught()
            smoothed, led = self._batch.rng.random((2, self.num_envs))
            at_random = seated.choices_of(self._random, seated.rows)
            self.labels.append(np.where(smoothed < self.settings.smoothing, at_random, taught))
            actions = np.where(led < self.settings.teacher_share(self.remaining), taught, actions)
        self.steps_taken += self.num_envs
        self.venv.step_async(actions)

    def step_wait(self) -> Any:
        step = self.venv.step_wait()
        for row in np.flatnonzero(step[2]).tolist():
            self._in_each_game.pop(row, None)
        return step

    def _taught(self) -> Array:
        seated, teacher = self._batch.seated, self._teacher
        if isinstance(teacher, BuiltInBot):
            return seated.choices_of(teacher, seated.rows)
        if takes_batches(teacher):
            return ask_batch(teacher, seated.positions, seated.state)
        return np.array(
            [ask(self._teacher_in(row), seated.state(row)) for row in range(self.num_envs)]
        )

    def _teacher_in(self, row: int) -> Bot:
        if remembers(self._teacher) and row not in self._in_each_game:
            self._in_each_game[row] = copy.deepcopy(self._teacher)
            prepare(self._in_each_game[row], self._batch.game, int(self._batch.rng.integers(2**32)))
        return self._in_each_game.get(row, self._teacher)


class ImitatingPPO(FastMaskablePPO):
    """While its env is `teaching`, the actor learns the teacher's choices instead."""

    teaching: Teaching | None = None

    def train(self) -> None:
        if not (self.teaching and self.teaching.labels):
            return super().train()
        settings, labels = self.teaching.settings, self.teaching.labels
        at_the_start = self.teaching.remaining + len(labels) * self.n_envs / self.teaching.steps
        rate = settings.learning_rate(at_the_start)  # of this rollout
        update_learning_rate(self.policy.optimizer, rate)
        self.policy.set_training_mode(True)
        rollout = self._rollout()._replace(actions=np.concatenate(labels))
        labels.clear()
        update: SparseUpdate | _TorchUpdate = _TorchUpdate(self.policy, self.max_grad_norm)
        if self.is_compiled and (compact := self._compact(rollout)):
            threads = torch.get_num_threads()
            rollout, update = compact, SparseUpdate(self.policy, self.max_grad_norm, threads)
        for _ in range(settings.n_epochs):
            for samples in self._minibatches(rollout, settings.batch_size):
                values, log_probs, _ = evaluated = update.evaluate(*samples[:3])
                errors = values - samples.returns
                self.logger.record_mean("imitation/policy_loss", float(-log_probs.mean()))
                self.logger.record_mean("imitation/value_loss", float(np.mean(errors**2)))
                self.logger.record_mean("imitation/agreement", float(np.exp(log_probs).mean()))
                gradient = np.zeros_like(evaluated)  # of policy_loss + vf_coef * value_loss
                gradient[0], gradient[1] = 2 * self.vf_coef * errors, -1
                update.descend(gradient / len(errors))
        update.finish()
        self.logger.record("train/learning_rate", rate)
        self._record_fit()

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "teaching"]


class _TorchUpdate:
    """What `SparseUpdate` does, for any policy."""

    def __init__(self, policy: Any, max_grad_norm: float) -> None:
        self._policy, self._max_grad_norm = policy, max_grad_norm

    def evaluate(self, *arrays: Array) -> Array:
        tensors = (torch.as_tensor(array, device=self._policy.device) for array in arrays)
        self._evaluated = torch.stack(
            [x.flatten() for x in self._policy.evaluate_actions(*tensors)]
        )
        return self._evaluated.detach().cpu().numpy()

    def descend(self, of_evaluated: Array) -> None:
        self._policy.optimizer.zero_grad()
        torch.autograd.backward(self._evaluated, self._evaluated.new_tensor(of_evaluated))
        norm = torch.nn.utils.clip_grad_norm_(self._policy.parameters(), self._max_grad_norm)
        check_gradient(norm.item())
        self._policy.optimizer.step()

    def finish(self) -> None:
        """Each step has changed the parameters themselves."""
