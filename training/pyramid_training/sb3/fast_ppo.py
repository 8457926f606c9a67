"""MaskablePPO, with compiled forms of its slow parts wherever they give what torch would."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from sb3_contrib.common.maskable.utils import is_masking_supported
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import FloatSchedule, explained_variance, obs_as_tensor
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor

from pyramid_envs.kit.position import Array
from pyramid_training.compute.hardware import flushing_denormals
from pyramid_training.sb3.sparse.actor_critic import ForwardPass
from pyramid_training.sb3.sparse.packing import PackedPolicy, as_bytes, has_sparse_form
from pyramid_training.sb3.sparse.update import SparseUpdate, has_sparse_update


class Samples(NamedTuple):
    """Steps of a rollout, under the rollout buffer's own names."""

    observations: Array
    actions: Array
    action_masks: Array
    log_probs: Array
    values: Array
    advantages: Array
    returns: Array


class FastMaskablePPO(MaskablePPO):
    """sb3-contrib's `MaskablePPO`, several times as fast on a CPU. It takes the same arguments.

    Its compiled layers skip inputs that are 0, inactive units and illegal actions. They are used
    for `MlpPolicy` and `FactPolicy` with ReLU or Tanh and plain Adam, when the observations are
    whole numbers. With anything else, such as a hook or another features extractor, it runs
    `MaskablePPO`'s own torch code.

    Examples:
        >>> model = FastMaskablePPO("MlpPolicy", make_vec_env("freeze_tag"), n_steps=32)
        >>> model = model.learn(100_000, callback=SelfPlay())
    """

    rng: Any = np.random  # of the compiled path. As in the library, `seed` sets this global one.
    _packed: PackedPolicy | None = None

    @property
    def is_compiled(self) -> bool:
        """Whether both play and the update use the compiled layers, with the current settings."""
        return (
            type(self.rollout_buffer) is MaskableRolloutBuffer
            and has_sparse_update(self.policy)
            and (self._last_obs is None or as_bytes(self._last_obs) is not None)
        )

    def collect_rollouts(
        self,
        env: VecEnv,
        callback: BaseCallback,
        rollout_buffer: RolloutBuffer,
        n_rollout_steps: int,
        use_masking: bool = True,
    ) -> bool:
        """Fill the buffer. Callbacks find the library's names among these locals."""
        if not (use_masking and is_masking_supported(env) and has_sparse_form(self.policy)):
            return super().collect_rollouts(
                env, callback, rollout_buffer, n_rollout_steps, use_masking
            )
        assert isinstance(rollout_buffer, MaskableRolloutBuffer)
        self.policy.set_training_mode(False)
        rollout_buffer.reset()
        callback.on_rollout_start()
        for n_steps in range(n_rollout_steps):  # noqa: B007
            seen: Any = self._last_obs
            obs_tensor = obs_as_tensor(seen, self.device)
            action_masks = np.asarray(env.env_method("action_masks"))
            actions, values, log_probs = self._act(seen, action_masks)
            new_obs, rewards, dones, infos = env.step(actions)
            self.num_timesteps += env.num_envs
            callback.update_locals(locals())
            if not callback.on_step():
                return False
            self._update_info_buffer(infos, dones)
            for row in np.flatnonzero(dones):
                last = infos[row].get("terminal_observation")
                if last is not None and infos[row].get("TimeLimit.truncated"):
                    rewards[row] += self.gamma * self._values(last[None]).item()
            starts = self._last_episode_starts
            rollout_buffer.add(
                seen,
                actions[:, None],
                rewards,
                starts,
                values,
                log_probs,
                action_masks=action_masks,
            )
            self._last_obs, self._last_episode_starts = new_obs, dones  # type: ignore[assignment]
        rollout_buffer.compute_returns_and_advantage(self._values(self._last_obs), dones)
        callback.on_rollout_end()
        return True

    def train(self) -> None:
        """PPO's update on the rollout in the buffer."""
        self._now(self.lr_schedule)
        rollout = self._compact(self._rollout()) if self.is_compiled else None
        if rollout is None:
            return super().train()
        self.policy.set_training_mode(True)
        self._update_learning_rate(self.policy.optimizer)
        update = SparseUpdate(self.policy, self.max_grad_norm, torch.get_num_threads())
        epochs: list[list[dict[str, float]]] = []
        with flushing_denormals(), np.errstate(all="ignore"):  # `descend` reports an overflow
            while len(epochs) < self.n_epochs and not (epochs and self._is_too_far(epochs[-1][-1])):
                epochs.append(self._epoch(update, rollout))
        update.finish()
        self._n_updates += len(epochs)
        self._record(epochs)
        if not (buffer := self.rollout_buffer).generator_ready:  # leave it as the library does
            for name in Samples._fields:
                setattr(buffer, name, buffer.swap_and_flatten(getattr(buffer, name)))
            buffer.generator_ready = True

    def _act(self, observations: Array, masks: Array) -> tuple[Array, Tensor, Tensor]:
        """Sampled actions, their values and their log-probabilities."""
        forward = self._forward(observations)
        legal = (masks != 0).reshape(len(observations), -1)
        if forward is None or not legal.any(axis=1).all():
            with torch.no_grad():
                seen = obs_as_tensor(observations, self.device)
                drawn, values, chosen = self.policy(seen, action_masks=masks)
            return drawn.cpu().numpy(), values, chosen
        actions, log_probs = forward.draw(legal.view(np.int8), self.rng.random(len(legal)))
        return actions, torch.from_numpy(forward.values()[:, None]), torch.from_numpy(log_probs)

    @torch.no_grad()
    def _values(self, observations: Any) -> Tensor:
        if forward := self._forward(observations):
            return torch.from_numpy(forward.values()[:, None])
        return self.policy.predict_values(obs_as_tensor(observations, self.device))

    def _forward(self, observations: Array) -> ForwardPass | None:
        """Asked at every step, since a callback may add a hook at any."""
        if not has_sparse_form(self.policy) or (small := as_bytes(observations)) is None:
            return None
        if not (self._packed and self._packed.is_up_to_date(self.policy)):
            self._packed = PackedPolicy(self.policy)
        return ForwardPass(self._packed.model, small)

    def _rollout(self) -> Samples:
        """The buffer's steps, in one list."""
        count = self.rollout_buffer.buffer_size * self.rollout_buffer.n_envs
        arrays = (getattr(self.rollout_buffer, name) for name in Samples._fields)
        shapes = self.observation_space.shape, (), (-1,), (), (), (), ()
        return Samples(
            *(x.reshape(count, *(each or ())) for x, each in zip(arrays, shapes, strict=True))
        )

    def _compact(self, rollout: Samples) -> Samples | None:
        """In the types that the compiled layers take, if they can hold it."""
        observations, masks = as_bytes(rollout.observations), rollout.action_masks != 0
        actions = rollout.actions.astype(np.int64)
        if observations is None or not masks[np.arange(len(masks)), actions].all():
            return None
        return rollout._replace(
            observations=observations, actions=actions, action_masks=masks.view(np.int8)
        )

    def _minibatches(self, rollout: Samples, size: int | None) -> Iterator[Samples]:
        """Those that the library draws from the same generator. It numbers steps env by env."""
        buffer, order = self.rollout_buffer, self.rng.permutation(len(rollout.actions))
        if not buffer.generator_ready:
            envs, steps = np.divmod(order, buffer.buffer_size)
            order = steps * buffer.n_envs + envs
        for rows in np.split(order, range(size, len(order), size)) if size else [order]:
            yield Samples(*(array.take(rows, axis=0) for array in rollout))

    def _epoch(self, update: SparseUpdate, rollout: Samples) -> list[dict[str, float]]:
        """Gives the measures of each minibatch."""
        measured = []
        for samples in self._minibatches(rollout, self.batch_size):
            measures, gradient = self._loss(samples, update.evaluate(*samples[:3]))
            measured.append(measures)
            if self._is_too_far(measures):
                break
            update.descend(gradient)
        return measured

    def _is_too_far(self, measures: dict[str, float]) -> bool:
        return self.target_kl is not None and measures["approx_kl"] > 1.5 * self.target_kl

    def _loss(self, samples: Samples, evaluated: Array) -> tuple[dict[str, float], Array]:
        """What is logged of it, and its gradient by what was evaluated."""
        values, log_probs, entropies = evaluated
        log_ratio = log_probs - samples.log_probs
        ratio = np.exp(log_ratio)
        advantages, clip_range = samples.advantages, self._now(self.clip_range)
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

    def _record(self, epochs: list[list[dict[str, float]]]) -> None:
        """As the library does: the last loss, the last epoch's divergence, and other means."""
        spans = {"loss": epochs[-1][-1:], "approx_kl": epochs[-1]}
        for name in epochs[0][0]:
            span = spans.get(name) or [measures for epoch in epochs for measures in epoch]
            self.logger.record(f"train/{name}", np.mean([float(each[name]) for each in span]))
        self._record_fit()
        self.logger.record("train/n_updates", self._n_updates, exclude="tensorboard")
        self.logger.record("train/clip_range", self._now(self.clip_range))
        if self.clip_range_vf is not None:
            self.logger.record("train/clip_range_vf", self._now(self.clip_range_vf))

    def _record_fit(self) -> None:
        buffer = self.rollout_buffer
        fit = explained_variance(buffer.values.flatten(), buffer.returns.flatten())
        self.logger.record("train/explained_variance", fit)

    def _now(self, schedule: Any) -> float:
        """A callback may have put a number or a function of its own in a schedule's place."""
        schedule = schedule if callable(schedule) else FloatSchedule(schedule)
        value = float(schedule(self._current_progress_remaining))
        if not 0 <= value < math.inf:
            raise ValueError(f"a schedule must give a finite number of at least 0, not {value}")
        return value

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "rng", "_packed"]
