"""Training against `heuristic`, beside the bare network's passes over as many samples."""

from itertools import pairwise

import torch
from stable_baselines3.common.callbacks import CallbackList
from torch import nn

import pyramid_envs as pe
from benchmarks.timing import Comparison, Work, compare
from pyramid_training import TD, load_config
from pyramid_training.config.keys import Config
from pyramid_training.learners.factory import make_learner
from pyramid_training.learners.hardware import cpu_settings


def compare_training(game: pe.Game) -> Comparison:
    """The game's shipped config, in its PPO phase. Evaluation and checkpoints are left out."""
    config = load_config(
        game.name if game.num_players == 2 else f"{game.name}_4p",
        {"options.num_players": game.num_players, "opponents": "heuristic", "imitation": None},
    )
    with cpu_settings(1):
        learner, callback = make_learner(config), CallbackList([])
        learner.begin()
        callback.init_callback(learner.model)

        def learn() -> int:
            learner.learn_round(config.total_timesteps, callback)
            return learner.steps_per_round

        return compare(learn, bare_network(config, game), rounds=7)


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
