"""Training against `heuristic`, beside the bare network's passes over as many samples."""

from itertools import pairwise
from typing import Any

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback, CallbackList
from torch import nn

import pyramid_envs as pe
from benchmarks.timing import Comparison, Work, compare
from pyramid_training import TD, FastMaskablePPO, load_config, make_vec_env
from pyramid_training.compute.hardware import cpu_settings
from pyramid_training.config.keys import Config
from pyramid_training.runs.trainer import make_learner


def compare_training(game: pe.Game) -> Comparison:
    """The game's shipped config, in its PPO phase. Evaluation and checkpoints are left out."""
    config = load_config(
        game.name if game.num_players == 2 else f"{game.name}_4p",
        {"options.num_players": game.num_players, "opponents": "heuristic", "imitation": None},
    )
    with cpu_settings(1):
        return compare(rollouts(config), bare_network(config, game), rounds=7)


def rollouts(config: Config) -> Work:
    """A run's rounds, without its folder."""
    learner = make_learner(config)
    learner.start(None)
    return one_rollout(learner.model, learner.callbacks)


def one_rollout(model: Any, callbacks: list[BaseCallback]) -> Work:
    """Play and update, as `learn` does them. The callbacks are never told that it ends."""
    total, callback = model._setup_learn(10**9, callbacks, False)  # noqa: SLF001
    callback.on_training_start({"total_timesteps": total}, {})

    def learn() -> int:
        model.collect_rollouts(model.env, callback, model.rollout_buffer, model.n_steps)
        model.train()
        return model.n_steps * model.n_envs

    return learn


def compare_ppo(game: pe.Game) -> Comparison:
    """`FastMaskablePPO` beside `MaskablePPO`: `MlpPolicy`, and 256 envs of 32 steps."""
    with cpu_settings(1):
        ours, theirs = (
            one_rollout(kind("MlpPolicy", make_vec_env(game, seed=0), n_steps=32, seed=0), [])
            for kind in (FastMaskablePPO, MaskablePPO)
        )
        return compare(ours, theirs, rounds=3)


def bare_network(config: Config, game: pe.Game) -> Work:
    """Dense forward and backward passes, and nothing else: no env, loss or optimiser."""

    def mlp(*widths: int) -> nn.Module:
        activation = {"relu": nn.ReLU, "tanh": nn.Tanh}[config.network.activation]
        layers = [part for pair in pairwise(widths) for part in (nn.Linear(*pair), activation())]
        return nn.Sequential(*layers[:-1])

    actor = mlp(game.observation_size, *config.network.actor, game.num_actions)
    critic = mlp(game.observation_size, *config.network.critic, 1)
    minibatch = torch.rand(config.ppo.batch_size, game.observation_size)

    def passes() -> int:
        for _ in range(config.ppo.n_epochs * config.rollout_size // len(minibatch)):
            actor.zero_grad()
            critic.zero_grad()
            (actor(minibatch).sum() + critic(minibatch).sum()).backward()
        return config.rollout_size

    return passes


def td_rounds(game: pe.Game, num_envs: int) -> Work:
    """The default settings. Call it within `cpu_settings`."""
    model, callback = (
        TD("MlpPolicy", game, num_envs=num_envs, seed=0, device="cpu"),
        CallbackList([]),
    )
    model.learn(1, callback)

    def one_round() -> int:
        model.collect(callback)
        model.train()
        return num_envs * model.settings.n_steps

    return one_round
