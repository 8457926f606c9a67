"""The actor and critic in torch, and their weights as a NumPy `Policy`."""

from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

from pyramid_envs.bots.policy import Layers
from pyramid_training.config import Network

_ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh}
_ILLEGAL = 1e8  # taken from a logit; finite, so that probability times log-probability is 0


class ScaledObservations(BaseFeaturesExtractor):
    """Divides each entry by its upper bound."""

    high: Tensor

    def __init__(self, observation_space: spaces.Box) -> None:
        super().__init__(observation_space, observation_space.shape[0])
        self.register_buffer("high", torch.tensor(observation_space.high).float(), False)

    def forward(self, observations: Tensor) -> Tensor:
        return observations.to(torch.float32, copy=True).div_(self.high)


class ActorCritic(MaskableActorCriticPolicy):
    """sb3-contrib's policy, with direct ways to what training needs."""

    def log_probabilities(self, features: Tensor, masks: Tensor) -> Tensor:
        """One masked log-softmax, in place of a distribution object."""
        logits = self.action_net(self.mlp_extractor.forward_actor(features))
        return torch.add(logits, (masks - 1).float(), alpha=_ILLEGAL).log_softmax(1)

    def values(self, features: Tensor) -> Tensor:
        return self.value_net(self.mlp_extractor.forward_critic(features)).flatten()


def shape_arguments(network: Network) -> dict[str, Any]:
    """SB3's `policy_kwargs` for a network of this shape."""
    return {
        "net_arch": {"pi": list(network.actor), "vf": list(network.critic)},
        "activation_fn": _ACTIVATIONS[network.activation],
    }


def get_weights(policy: MaskableActorCriticPolicy) -> tuple[Layers, Layers]:
    """Copies of the actor's and the critic's layers."""

    def copied(parameter: Tensor) -> Any:
        return parameter.detach().cpu().numpy().copy()

    actor, critic = (
        [(copied(layer.weight), copied(layer.bias)) for layer in layers]
        for layers in _linear_layers(policy)
    )
    return actor, critic


@torch.no_grad()
def set_weights(policy: MaskableActorCriticPolicy, actor: Layers, critic: Layers) -> None:
    for layers, weights in zip(_linear_layers(policy), (actor, critic), strict=True):
        for layer, (weight, bias) in zip(layers, weights, strict=True):
            layer.weight.copy_(torch.tensor(weight))
            layer.bias.copy_(torch.tensor(bias))


def _linear_layers(policy: MaskableActorCriticPolicy) -> list[list[nn.Linear]]:
    body = policy.mlp_extractor
    networks = ([*body.policy_net, policy.action_net], [*body.value_net, policy.value_net])
    return [[layer for layer in layers if isinstance(layer, nn.Linear)] for layers in networks]
