"""An actor and a critic that are plain MLPs: telling them, and their weights in NumPy."""

from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import FlattenExtractor, MlpExtractor
from torch import nn

from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import observation_high
from pyramid_envs.kit.position import Array
from pyramid_envs.nn.policy import Layers, Policy
from pyramid_training.fact_policy import FactLayer, FactPolicy, KeepingInputs, ScaledObservations

ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh}


def is_plain(policy: Any) -> bool:
    """Whether it is made of just the classes whose arithmetic we know, and of no subclass."""
    if type(policy) not in (ActorCriticPolicy, MaskableActorCriticPolicy, FactPolicy):
        return False
    extractors = (
        policy.features_extractor,
        policy.pi_features_extractor,
        policy.vf_features_extractor,
    )
    head = type(policy.mlp_extractor), type(policy.action_net)
    if not (
        {*map(type, extractors)} in ({FlattenExtractor}, {ScaledObservations})
        and head in ((MlpExtractor, nn.Linear), (KeepingInputs, FactLayer))
        and type(policy.value_net) is nn.Linear
        and policy.activation_fn in ACTIVATIONS.values()
    ):
        return False
    bodies = policy.mlp_extractor.policy_net, policy.mlp_extractor.value_net
    return all(
        type(body) is nn.Sequential
        and [*map(type, body)] == [nn.Linear, policy.activation_fn] * (len(body) // 2)
        for body in bodies
    ) and all(layer.bias is not None for layers in linear_layers(policy) for layer in layers)


def linear_layers(policy: Any) -> tuple[list[nn.Linear], list[nn.Linear]]:
    """The actor's and the critic's."""
    actor, critic = [*policy.mlp_extractor.policy_net], [*policy.mlp_extractor.value_net]
    return [*actor[::2], policy.action_net], [*critic[::2], policy.value_net]


def divisors(policy: Any) -> Array:
    """What its features extractor divides each entry of the observation by."""
    if isinstance(policy.features_extractor, ScaledObservations):
        return policy.features_extractor.high.cpu().numpy()
    return np.ones(policy.features_dim, np.float32)


def plain_policy(model: BaseAlgorithm, game: Game) -> Policy | None:
    """A copy of the model's policy that plays without torch, if there can be one."""
    policy: Any = getattr(model, "policy", model)
    normalizing = model.get_vec_normalize_env() if policy is not model else None
    if not is_plain(policy) or (normalizing and normalizing.norm_obs):
        return None
    rescale = observation_high(game) / divisors(policy)
    actor, critic = (_copied(layers, rescale) for layers in linear_layers(policy))
    if normalizing and normalizing.norm_reward:  # the critic has learnt scaled returns
        for part in critic[-1]:
            part *= np.sqrt(normalizing.ret_rms.var + normalizing.epsilon)
    activation = next(name for name, kind in ACTIVATIONS.items() if kind is policy.activation_fn)
    env = getattr(model, "env", None)
    return Policy(game, actor, critic, activation, getattr(env, "shaping", 0.0))


@torch.no_grad()
def set_weights(policy: Any, source: Policy) -> None:
    """Make a plain policy compute what `source` does."""
    shapes = [[layer.weight.shape for layer in layers] for layers in linear_layers(policy)]
    theirs = [[weight.shape for weight, _ in layers] for layers in (source.actor, source.critic)]
    if shapes != theirs or policy.activation_fn is not ACTIVATIONS[source.activation]:
        widths = [[rows for rows, _ in layers[:-1]] for layers in theirs]
        raise ValueError(
            f"it has an actor of {widths[0]} and a critic of {widths[1]}, with {source.activation}"
            f"{' and action facts' * source.weighs_facts}, and this policy is of another shape"
        )
    rescale = torch.tensor(divisors(policy) / observation_high(source.game))
    for layers, weights in zip(linear_layers(policy), (source.actor, source.critic), strict=True):
        for layer, (weight, bias) in zip(layers, weights, strict=True):
            layer.weight.copy_(torch.tensor(weight) * (rescale if layer is layers[0] else 1))
            layer.bias.copy_(torch.tensor(bias))


@torch.no_grad()
def draw_weights(policy: Any, seed: int) -> None:
    """As the library draws its first weights, but not from the generator that threads share."""
    generator = torch.Generator().manual_seed(seed)
    for layers, last_gain in zip(linear_layers(policy), (0.01, 1), strict=True):
        for layer in layers:
            drawn = torch.empty(layer.weight.shape, dtype=torch.float32)
            nn.init.orthogonal_(drawn, last_gain if layer is layers[-1] else 2**0.5, generator)
            layer.weight.copy_(drawn)
            layer.bias.zero_()


def _copied(layers: list[nn.Linear], rescale: Array) -> Layers:
    parts = (
        (layer.weight.detach().cpu().float(), layer.bias.detach().cpu().float()) for layer in layers
    )
    copies = [(weight.numpy().copy(), bias.numpy().copy()) for weight, bias in parts]
    copies[0][0][:] *= rescale
    return copies
