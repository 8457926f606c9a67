"""PPO against a league, after any imitation, as a run's learner."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback

from pyramid_envs.bots.factory import saved_network
from pyramid_envs.bots.networks.policy import Policy, PolicyBot
from pyramid_envs.bots.networks.policy_file import save_policy
from pyramid_envs.engine.streams import sequence
from pyramid_envs.envs.common import checked_num_envs
from pyramid_envs.envs.seat_batch import SeatBatch
from pyramid_training.config.keys import LATEST, PAST, Config
from pyramid_training.config.labels import labels_in
from pyramid_training.learners.hardware import checked_device
from pyramid_training.learners.imitation import Teacher
from pyramid_training.learners.league import League
from pyramid_training.learners.ppo import LeanPPO
from pyramid_training.learners.ppo_games import PpoGames
from pyramid_training.learners.protocol import GAMES_SEED, LEARNER_SEED
from pyramid_training.learners.sb3_export import export_model
from pyramid_training.learners.vec_env import Endings
from pyramid_training.networks.actor_critic import get_weights, set_weights

METRICS = {
    "time/update_share": "The share of that time spent on the update; the rest went on play.",
    "rollout/decisions": "Decisions made in this round's games by all seats, forced ones included.",
    "rollout/games": "Games that ended for the learner in this rollout.",
    "rollout/ep_rew_mean": "Their mean return, without shaping.",
    "rollout/ep_len_mean": "Their mean length, in the learner's steps.",
    "rollout/truncated": "The share of them that reached `max_decisions`.",
    "rollout/return/OPPONENT": "The mean return of those in which this opponent had a seat.",
    "rollout/pool_size": "Snapshots in the `past` pool.",
    "train/learning_rate": "The learning rate of this update.",
    "train/clip_range": "Its clip range.",
    "train/ent_coef": "Its weight for the entropy bonus.",
    "train/loss": "The whole loss. Like the next five, a mean over minibatches.",
    "train/policy_gradient_loss": "The clipped surrogate loss; slightly negative when learning.",
    "train/value_loss": "The critic's mean squared error.",
    "train/entropy_loss": "Minus the policy's entropy over legal actions; 0 is no exploration.",
    "train/approx_kl": "How far the update moved the policy, as a KL divergence.",
    "train/clip_fraction": "The share of steps whose probability ratio was clipped.",
    "train/explained_variance": "How well the critic predicted its targets: 1 is exactly.",
    "imitation/policy_loss": "Cross-entropy with the teacher's smoothed choices.",
    "imitation/value_loss": "The critic's mean squared error during imitation.",
    "imitation/agreement": "The mean probability that the policy gives to those choices.",
}


class PpoLearner:
    headline = "rollout/ep_rew_mean", "mean return in training games"

    def __init__(self, config: Config) -> None:
        self._config, self._game = config, config.load_game()
        self.steps_per_round, self.columns = config.rollout_size, _columns(config)
        self._labels = labels_in(config)
        count = checked_num_envs(config.num_envs, self._game, np.dtype(np.int8))
        batch = SeatBatch(self._game, count, [], None, skip_forced=True)  # the league seats bots
        batch.reseed(sequence(config.seed, GAMES_SEED))
        self._games = PpoGames(batch, config.shaping, config.ppo.gamma, config.cancel_luck)
        seed, device = sequence(config.seed, LEARNER_SEED), checked_device(config.device)
        self.model = LeanPPO(self._games, config.ppo, config.network, seed, device)
        pool_size = config.self_play.pool_size
        self._league = League(batch, config.opponents, pool_size, self._policy())
        self._teacher = Teacher(self.model, config.imitation) if config.imitation else None
        taught = config.imitation.steps if config.imitation else 0
        self._taught = taught + -taught % self.steps_per_round
        self.phases: Mapping[str, range] = {"imitation": range(self._taught)}

    def begin(self) -> None:
        if self._config.initial_policy:
            first = saved_network(self._config.initial_policy, self._game)
            assert isinstance(first, Policy)
            set_weights(self.model.policy, first.actor, first.critic)
            self._league.seat_latest(self._policy())
        self._games.reset()

    def learn_round(self, total_steps: int, callback: BaseCallback) -> dict[str, float]:
        method: Teacher | LeanPPO
        if self._teacher and self.model.num_timesteps < self._taught:
            method, first, last = self._teacher, 0, self._taught
        else:
            method, first, last = self.model, self._taught, total_steps
        method.set_progress((last - self.model.num_timesteps) / (last - first))

        started, decided = time.perf_counter(), self._games.batch.decisions
        endings = method.collect(callback)
        collected = time.perf_counter()
        method.train()
        updated = time.perf_counter()

        returns = self._league.record(endings)
        self._league.seat_latest(self._policy())
        steps, interval = self.model.num_timesteps, self._config.self_play.snapshot_every
        if steps >= self._taught and steps % interval < self.steps_per_round:
            self._league.take_snapshot()
        return {
            "rollout/decisions": self._games.batch.decisions - decided,
            **_game_metrics(endings),
            **{
                f"rollout/return/{self._labels.get(name, name)}": mean
                for name, mean in returns.items()
            },
            "rollout/pool_size": len(self._league.snapshots),
            "time/update_share": (updated - collected) / (updated - started),
        }

    def bot(self, seed: int, deterministic: bool) -> PolicyBot:
        return PolicyBot(self._policy(), self._game, seed, deterministic)

    def save_policy(self, path: Path) -> None:
        save_policy(self._policy(), path, self._config.policy_dtype)

    def exported(self) -> bytes:
        return export_model(self.model, self._config.network)

    def state_dict(self) -> dict[str, Any]:
        return {
            "model": self.model.state_dict(),
            "games": self._games.state_dict(),
            "league": self._league.state_dict(),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.model.load_state_dict(state["model"])
        self._games.load_state_dict(state["games"])
        self._league.load_state_dict(state["league"])
        self._league.seat_latest(self._policy())

    def _policy(self) -> Policy:
        activation, shaping = self._config.network.activation, self._config.shaping
        return Policy(self._game, *get_weights(self.model.policy), activation, shaping)


def _columns(config: Config) -> list[str]:
    labels = labels_in(config)
    opponents = [
        *(labels[name] for name in config.opponents),
        *[LATEST] * (PAST in config.opponents),
    ]
    logged = (name for name in METRICS if config.imitation or not name.startswith("imitation/"))
    return list(dict.fromkeys(m.replace("OPPONENT", name) for m in logged for name in opponents))


def _game_metrics(endings: Endings) -> dict[str, float]:
    if not len(endings.rows):
        return {"rollout/games": 0}
    return {
        "rollout/games": len(endings.rows),
        "rollout/ep_rew_mean": endings.returns.mean(),
        "rollout/ep_len_mean": endings.lengths.mean(),
        "rollout/truncated": endings.truncated.mean(),
    }
