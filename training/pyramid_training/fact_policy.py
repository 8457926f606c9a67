"""sb3-contrib's policy, with an optional last layer that weighs the facts about each action.

A run's model.zip may name these classes, so they keep their names and their module.
"""

from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor, MlpExtractor
from torch import Tensor, nn


class ScaledObservations(BaseFeaturesExtractor):
    """Divides each entry by its upper bound."""

    high: Tensor

    def __init__(self, observation_space: spaces.Box) -> None:
        super().__init__(observation_space, observation_space.shape[0])
        self.register_buffer("high", torch.tensor(observation_space.high).float(), False)

    def forward(self, observations: Tensor) -> Tensor:
        return observations.to(torch.float32, copy=True).div_(self.high)


class KeepingInputs(MlpExtractor):
    """Hands the observation on to the actor's last layer, after the hidden units."""

    def forward_actor(self, features: Tensor) -> Tensor:
        return torch.cat([self.policy_net(features), features], dim=1)


class FactLayer(nn.Linear):
    """Gives a logit for each action and a weight for each fact, and adds the weighted facts in."""

    facts: Tensor

    def __init__(self, hidden: int, facts: Tensor) -> None:
        super().__init__(hidden, sum(facts.shape))
        self.register_buffer("facts", facts, False)

    def forward(self, latent: Tensor) -> Tensor:
        hidden, inputs = latent.tensor_split([self.in_features], dim=1)
        logits, weights = super().forward(hidden).tensor_split([len(self.facts)], dim=1)
        values = inputs[:, self.facts] * (self.facts >= 0)
        return logits + torch.einsum("baf,bf->ba", values, weights)


class FactPolicy(MaskableActorCriticPolicy):
    """`facts` is the table of `bots.policy.action_facts`, or empty for a plain MLP."""

    action_net: nn.Linear

    def __init__(self, *args: Any, facts: list[list[int]], **kwargs: Any) -> None:
        self.facts = facts
        kwargs["features_extractor_class"] = ScaledObservations
        super().__init__(*args, **kwargs)

    def _build_mlp_extractor(self) -> None:
        kind = KeepingInputs if self.facts else MlpExtractor
        self.mlp_extractor = kind(self.features_dim, self.net_arch, self.activation_fn, self.device)

    def _build(self, lr_schedule: Any) -> None:
        super()._build(lr_schedule)
        if self.facts:
            self.action_net = FactLayer(self.action_net.in_features, torch.tensor(self.facts))
            self.init_weights(self.action_net, gain=0.01)
            settings = {"lr": lr_schedule(1), **self.optimizer_kwargs}
            self.optimizer = self.optimizer_class(self.parameters(), **settings)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"facts": self.facts}
