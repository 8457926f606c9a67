"""MaskablePPO with its slow parts replaced, and with no use of a global generator."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import FloatSchedule, explained_variance, update_learning_rate

from pyramid_envs.engine.streams import Seed
from pyramid_envs.kit.position import Array
from pyramid_training.config.keys import Network, Ppo
from pyramid_training.learners.ppo_games import PpoGames
from pyramid_training.learners.ppo_update import Samples, updating
from pyramid_training.learners.vec_env import Endings
from pyramid_training.networks.actor_critic import ActorCritic, fact_arguments, shape_arguments
from pyramid_training.networks.own_draws import OwnDraws
from pyramid_training.networks.saving import load_network_state, network_state


class LeanPPO(MaskablePPO):
    """The same algorithm and parameters. A run calls `set_progress`, `collect` and `train` in turn.

    Its callbacks see it as their `model`.
    """

    policy: ActorCritic
    batch_size: int

    def __init__(
        self, env: PpoGames, settings: Ppo, network: Network, seed: Seed, device: str = "cpu"
    ) -> None:
        self.games, self.settings = env, settings
        self.rng = np.random.default_rng(seed)
        policy_kwargs = shape_arguments(network) | {
            **fact_arguments(network, env.game),
            "game": env.game,
            "ortho_init": False,  # `begin` does it
            "optimizer_kwargs": {"eps": 1e-5, "fused": True},
        }
        arguments = {**dict(settings), "ent_coef": settings.ent_coef.start}
        with OwnDraws(0):
            super().__init__(
                ActorCritic, env, policy_kwargs=policy_kwargs, device=device, **arguments
            )
        self.policy.begin(int(self.rng.integers(2**63)))
        self.set_logger(Logger(None, []))
        self.ep_info_buffer = deque(maxlen=self._stats_window_size)
        self.ep_success_buffer = deque()
        buffer = self.rollout_buffer  # the compiled update reads both as bytes
        buffer.observations = buffer.observations.astype(np.int8)
        buffer.action_masks = buffer.action_masks.astype(np.int8)

    def set_progress(self, remaining: float) -> None:
        """Move the schedules: 1 is their start, and 0 their end."""
        self._current_progress_remaining = remaining
        if (schedule := self.settings.ent_coef).start != schedule.end:  # else a callback's stays
            self.ent_coef = schedule(remaining)

    @torch.no_grad()
    def collect(
        self, callback: BaseCallback, steer: Callable[[Array], Array] | None = None
    ) -> Endings:
        """Fill the rollout buffer. `steer` may replace the actions that the policy draws."""
        buffer, games = self.rollout_buffer, self.games
        dones = np.zeros(self.n_envs, np.bool_)
        ended = []
        callback.on_rollout_start()
        for step in range(self.n_steps):
            lots = self.rng.random(self.n_envs)
            actions, values, log_probs = self.policy.act(*games.view, lots)
            buffer.observations[step], buffer.action_masks[step] = games.view
            buffer.episode_starts[step] = dones
            buffer.actions[step, :, 0] = actions
            buffer.log_probs[step], buffer.values[step] = log_probs, values
            actions = steer(actions) if steer else actions
            rewards, endings, infos = games.advance(actions)
            buffer.rewards[step] = self._bootstrapped(rewards, endings)
            dones = np.zeros(self.n_envs, np.bool_)
            dones[endings.rows] = True
            ended.append(endings)
            self.num_timesteps += self.n_envs
            self._update_info_buffer([infos[row] for row in endings.rows])
            played = {"actions": actions, "rewards": rewards, "dones": dones, "infos": infos}
            callback.update_locals(played | {"new_obs": games.view[0]})
            callback.on_step()
        buffer.compute_returns_and_advantage(
            torch.as_tensor(self.policy.values(games.view[0])), dones
        )
        callback.on_rollout_end()
        return Endings(*map(np.concatenate, zip(*ended, strict=True)))

    def train(self) -> None:
        """PPO's update on the rollout in the buffer."""
        self.set_learning_rate(self._now(self.lr_schedule))
        clip_range = self._now(self.clip_range)
        measured = []
        with updating(self.policy, self.max_grad_norm) as update:
            for samples in self.minibatches(self.batch_size, self.n_epochs):
                measures, gradient = self._loss(samples, update.assess(samples), clip_range)
                measured.append(measures)
                if self.target_kl and measures["approx_kl"] > 1.5 * self.target_kl:
                    break
                update.descend(gradient)
        self.record("train", measured)
        self.logger.record("train/clip_range", clip_range)
        self.logger.record("train/ent_coef", self.ent_coef)

    def set_learning_rate(self, rate: float) -> None:
        update_learning_rate(self.policy.optimizer, rate)
        self.logger.record("train/learning_rate", rate)

    def minibatches(self, size: int, epochs: int) -> Iterator[Samples]:
        arrays = (getattr(self.rollout_buffer, name) for name in Samples._fields)
        rollout = [array.reshape(-1, *array.shape[2:]) for array in arrays]
        for _ in range(epochs):
            order = self.rng.permutation(len(rollout[0]))
            for rows in np.split(order, range(size, len(order), size)):
                yield Samples(*(array.take(rows, axis=0) for array in rollout))

    def record(self, group: str, measured: list[dict[str, float]]) -> None:
        """Log the means over an update's minibatches, and how well the critic did before it."""
        for name in measured[0]:
            self.logger.record(f"{group}/{name}", np.mean([float(each[name]) for each in measured]))
        buffer = self.rollout_buffer
        fit = explained_variance(buffer.values.flatten(), buffer.returns.flatten())
        self.logger.record("train/explained_variance", fit)

    def state_dict(self) -> dict[str, Any]:
        return network_state(self, self.rng)

    def load_state_dict(self, state: dict[str, Any]) -> None:
        load_network_state(self, self.rng, state)

    @classmethod
    def load(cls, *args: Any, **kwargs: Any) -> Any:
        """What `save` wrote goes on as a plain MaskablePPO."""
        return MaskablePPO.load(*args, **kwargs)

    def learn(self, *_: object, **__: object) -> NoReturn:
        raise ValueError(
            "a run's model learns only in its run: use `resume`, or `save` it and "
            "train what MaskablePPO.load gives"
        )

    collect_rollouts = learn

    def set_env(self, *_: object, **__: object) -> NoReturn:
        raise ValueError("a run's games are set in its config: start another with initial_policy")

    def set_random_seed(self, seed: int | None = None) -> None:
        if seed is not None:
            raise ValueError("a run's generators are set by `seed` in its config")

    def _now(self, schedule: Any) -> float:
        """A callback may have put a number or a function of its own in a schedule's place."""
        value = FloatSchedule(schedule)(self._current_progress_remaining)
        if not 0 <= value < math.inf:
            raise ValueError(f"a schedule must give a finite number of at least 0, not {value}")
        return value

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "games"]

    def _loss(
        self, samples: Samples, assessed: Array, clip_range: float
    ) -> tuple[dict[str, float], Array]:
        """What is logged of it, and its gradient by what was assessed."""
        values, log_probs, entropies = assessed
        log_ratio = log_probs - samples.log_probs
        ratio = np.exp(log_ratio)
        advantages = samples.advantages
        if self.normalize_advantage and len(advantages) > 1:
            advantages = (advantages - advantages.mean()) / (advantages.std(ddof=1) + 1e-8)
        clipped = ratio.clip(1 - clip_range, 1 + clip_range)
        gains = np.minimum(advantages * ratio, advantages * clipped)
        of_log_probs = -gains * (gains == advantages * ratio)  # a clipped gain cannot grow

        limit = math.inf if self.clip_range_vf is None else self._now(self.clip_range_vf)
        held = values.clip(samples.values - limit, samples.values + limit)
        errors = held - samples.returns
        of_values = 2 * self.vf_coef * errors * (held == values)

        policy_loss, value_loss, entropy_loss = -gains.mean(), np.mean(errors**2), -entropies.mean()
        measures = {
            "loss": policy_loss + self.ent_coef * entropy_loss + self.vf_coef * value_loss,
            "policy_gradient_loss": policy_loss,
            "value_loss": value_loss,
            "entropy_loss": entropy_loss,
            "approx_kl": np.mean(ratio - 1 - log_ratio),
            "clip_fraction": np.mean(ratio != clipped),
        }
        gradient = of_values, of_log_probs, np.full_like(entropies, -self.ent_coef)
        return measures, np.stack(gradient, dtype=np.float32) / len(values)

    def _bootstrapped(self, rewards: Array, endings: Endings) -> Array:
        if endings.truncated.any():
            rewards = rewards.copy()
            values = self.policy.values(endings.last_observations[endings.truncated])
            rewards[endings.rows[endings.truncated]] += self.gamma * values
        return rewards
