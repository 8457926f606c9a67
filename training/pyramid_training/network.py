"""The actor and critic in torch, and their weights as a NumPy `Policy`."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

from pyramid_envs.bots.policy import Layers
from pyramid_envs.core.game import Game
from pyramid_envs.core.position import Array
from pyramid_training.config import Network
from pyramid_training.sparse import (
    FirstLayer,
    LastLayer,
    SparseInputs,
    legal_log_softmax,
    list_nonzero,
)

_ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh}
_TOO_DENSE = 0.25  # with more of its inputs set, a dense first layer is quicker


class ScaledObservations(BaseFeaturesExtractor):
    """Divides each entry by its upper bound."""

    high: Tensor

    def __init__(self, observation_space: spaces.Box) -> None:
        super().__init__(observation_space, observation_space.shape[0])
        self.register_buffer("high", torch.tensor(observation_space.high).float(), False)

    def forward(self, observations: Tensor) -> Tensor:
        return observations.to(torch.float32, copy=True).div_(self.high)


class ActorCritic(MaskableActorCriticPolicy):
    """sb3-contrib's policy. On a CPU, its first and last layers are computed sparsely."""

    action_net: nn.Linear

    def __init__(self, *args: Any, game: Game, **kwargs: Any) -> None:
        kwargs["features_extractor_class"] = ScaledObservations
        super().__init__(*args, **kwargs)
        self._loops = game._compiled("pyramid_training.sparse_loops")
        self._scale = np.divide(1, game._observation_high, dtype=np.float32)
        self._bodies = list(self.mlp_extractor.policy_net), list(self.mlp_extractor.value_net)

    @property
    def is_sparse(self) -> bool:
        return self.value_net.weight.device.type == "cpu" and all(self._bodies)

    def store_first_layers_by_column(self) -> None:
        """The same weights, laid out in memory as the sparse layer reads them."""
        for first, *_ in _linear_layers(self):
            first.weight.data = first.weight.data.T.contiguous().T

    @torch.no_grad()
    def act(self, observations: Array, masks: Array, lots: Array) -> tuple[Array, Array, Array]:
        """Actions drawn by `lots` in [0, 1), with their values and their log-probabilities."""
        inputs = torch.as_tensor(observations, device=self.device)
        if self.is_sparse:
            hidden, values = self._hidden_and_values(inputs)
            legal = list_nonzero(self._loops, masks)
            last = self.action_net.weight, self.action_net.bias
            log_probs, _ = legal_log_softmax(self._loops, legal, hidden, *last)
        else:
            values = self.predict_values(inputs)
            distribution: Any = self.get_distribution(inputs, masks)
            log_probs = distribution.distribution.logits.cpu().numpy()
        actions = np.empty(len(lots), np.int64)
        self._loops.draw(masks, log_probs, lots, actions)
        return actions, values.flatten().cpu().numpy(), log_probs[np.arange(len(lots)), actions]

    def assess(
        self, observations: Tensor, actions: Tensor, masks: Tensor
    ) -> tuple[Tensor, Tensor, Any]:
        """Values, the log-probabilities of these legal actions, and entropies."""
        actions = actions.long().flatten()
        if self.is_sparse:
            hidden, values = self._hidden_and_values(observations)
            legal = list_nonzero(self._loops, masks.to(torch.int8).numpy())
            last = self.action_net.weight, self.action_net.bias
            log_probs, entropies = LastLayer.apply(  # type: ignore[no-untyped-call]
                self._loops, legal, actions.numpy(), hidden, *last
            )
        else:
            values, log_probs, entropies = self.evaluate_actions(observations, actions, masks)
        return values.flatten(), log_probs, entropies

    def _hidden_and_values(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        entries = observations.numpy()
        if np.count_nonzero(entries) > _TOO_DENSE * entries.size:
            actor, critic = self.mlp_extractor(self.features_extractor(observations))
        else:
            inputs = SparseInputs(self._loops, entries, self._scale)
            actor, critic = (self._through(body, inputs) for body in self._bodies)
        return actor, self.value_net(critic)

    def _through(self, body: list[Any], inputs: SparseInputs) -> Tensor:
        first, *rest = body
        hidden = FirstLayer.apply(  # type: ignore[no-untyped-call]
            inputs, first.weight, first.bias
        )
        for layer in rest:
            hidden = layer(hidden)
        return hidden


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
