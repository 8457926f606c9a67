"""MaskablePPO with its slow parts replaced, and with no use of a global generator."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, NoReturn

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import FloatSchedule, explained_variance, update_learning_rate
from torch import Tensor
from torch.nn.functional import mse_loss

from pyramid_envs.engine.streams import Seed
from pyramid_envs.kit.position import Array
from pyramid_training.config.keys import Network, Ppo
from pyramid_training.learners.ppo_games import PpoGames
from pyramid_training.learners.vec_env import Endings
from pyramid_training.networks.actor_critic import ActorCritic, fact_arguments, shape_arguments
from pyramid_training.networks.own_draws import OwnDraws
from pyramid_training.networks.saving import load_network_state, network_state


class Samples(NamedTuple):
    """Steps of a rollout, under the rollout buffer's own names."""

    observations: Tensor
    actions: Tensor
    action_masks: Tensor
    log_probs: Tensor
    values: Tensor
    advantages: Tensor
    returns: Tensor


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
        self.rollout_buffer.action_masks = self.rollout_buffer.action_masks.astype(np.int8)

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
        for samples in self.minibatches(self.batch_size, self.n_epochs):
            measures = self._losses(samples, clip_range)
            measured.append({name: value.item() for name, value in measures.items()})
            if self.target_kl and measured[-1]["approx_kl"] > 1.5 * self.target_kl:
                break
            self.descend(measures["loss"])
        self.record("train", measured)
        self.logger.record("train/clip_range", clip_range)
        self.logger.record("train/ent_coef", self.ent_coef)

    def set_learning_rate(self, rate: float) -> None:
        update_learning_rate(self.policy.optimizer, rate)
        self.logger.record("train/learning_rate", rate)

    def minibatches(self, size: int, epochs: int) -> Iterator[Samples]:
        arrays = (getattr(self.rollout_buffer, name) for name in Samples._fields)
        rollout = [self._tensor(array).flatten(0, 1) for array in arrays]
        for _ in range(epochs):
            for rows in torch.split(self._tensor(self.rng.permutation(len(rollout[0]))), size):
                yield Samples(*(tensor.index_select(0, rows) for tensor in rollout))

    def descend(self, loss: Tensor) -> None:
        """One step of the optimiser."""
        self.policy.optimizer.zero_grad()
        torch.autograd.backward(loss)
        parameters = self.policy.optimizer.param_groups[0]["params"]
        norm = torch.nn.utils.clip_grad_norm_(parameters, self.max_grad_norm)
        if not norm.isfinite():
            raise ValueError("training has diverged: try a lower learning_rate or shaping")
        self.policy.optimizer.step()

    def record(self, group: str, measured: list[dict[str, float]]) -> None:
        """Log the means over an update's minibatches, and how well the critic did before it."""
        for name in measured[0]:
            self.logger.record(f"{group}/{name}", np.mean([each[name] for each in measured]))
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

    def _losses(self, samples: Samples, clip_range: float) -> dict[str, Tensor]:
        values, log_probs, entropies = self.policy.assess(*samples[:3])
        log_ratio = log_probs - samples.log_probs
        ratio = log_ratio.exp()
        advantages = samples.advantages
        if self.normalize_advantage and len(advantages) > 1:
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        clipped = ratio.clamp(1 - clip_range, 1 + clip_range)
        policy_loss = -torch.minimum(advantages * ratio, advantages * clipped).mean()

        if self.clip_range_vf is not None:
            limit = self._now(self.clip_range_vf)
            values = samples.values + (values - samples.values).clamp(-limit, limit)
        value_loss = mse_loss(values, samples.returns)
        entropy_loss = -entropies.mean()
        return {
            "loss": policy_loss + self.ent_coef * entropy_loss + self.vf_coef * value_loss,
            "policy_gradient_loss": policy_loss,
            "value_loss": value_loss,
            "entropy_loss": entropy_loss,
            "approx_kl": (ratio - 1 - log_ratio).mean(),
            "clip_fraction": (ratio != clipped).float().mean(),
        }

    def _bootstrapped(self, rewards: Array, endings: Endings) -> Array:
        if endings.truncated.any():
            rewards = rewards.copy()
            values = self.policy.values(endings.last_observations[endings.truncated])
            rewards[endings.rows[endings.truncated]] += self.gamma * values
        return rewards

    def _tensor(self, array: Array) -> Tensor:
        return torch.as_tensor(array, device=self.device)
