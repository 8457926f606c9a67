"""The actor and critic in torch, and their weights as a NumPy `Policy`."""

from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch import Tensor, nn

from pyramid_envs.bots.policy import Layers, action_facts
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.inside import observation_high
from pyramid_envs.kit.position import Array
from pyramid_training.config.keys import Network
from pyramid_training.fact_policy import FactPolicy
from pyramid_training.networks import sparse_loops
from pyramid_training.networks.sparse import (
    FactScores,
    FirstLayer,
    LastLayer,
    Listed,
    SparseInputs,
    legal_log_softmax,
    list_nonzero,
)

_ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh}
_TOO_DENSE = 0.25  # with more of its inputs set, a dense first layer is quicker


class ActorCritic(FactPolicy):
    """sb3-contrib's policy. On a CPU, its first and last layers are computed sparsely."""

    def __init__(self, *args: Any, game: Game, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._scale = np.divide(1, observation_high(game), dtype=np.float32)
        self._facts = np.array(self.facts, np.int64)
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
            legal = list_nonzero(masks)
            last = self._last_layer(legal, observations, hidden)
            log_probs, _ = legal_log_softmax(legal, hidden, *last)
        else:
            values = self.predict_values(inputs)
            distribution: Any = self.get_distribution(inputs, masks)
            log_probs = distribution.distribution.logits.cpu().numpy()
        actions = np.empty(len(lots), np.int64)
        sparse_loops.draw(masks, log_probs, lots, actions)
        return actions, values.flatten().cpu().numpy(), log_probs[np.arange(len(lots)), actions]

    def assess(
        self, observations: Tensor, actions: Tensor, masks: Tensor
    ) -> tuple[Tensor, Tensor, Any]:
        """Values, the log-probabilities of these legal actions, and entropies."""
        actions = actions.long().flatten()
        if self.is_sparse:
            hidden, values = self._hidden_and_values(observations)
            legal = list_nonzero(masks.to(torch.int8).numpy())
            last = self._last_layer(legal, observations.numpy(), hidden)
            log_probs, entropies = LastLayer.apply(  # type: ignore[no-untyped-call]
                legal, actions.numpy(), hidden, *last
            )
        else:
            values, log_probs, entropies = self.evaluate_actions(observations, actions, masks)
        return values.flatten(), log_probs, entropies

    def _last_layer(
        self, legal: Listed, observations: Array, hidden: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The actions' own weight and bias, and what their facts add to their logits."""
        weight, bias, actions = self.action_net.weight, self.action_net.bias, len(self._facts)
        if not actions:
            return weight, bias, torch.empty(0, 0)
        of_facts = nn.functional.linear(hidden, weight[actions:], bias[actions:])
        scores = FactScores.apply(  # type: ignore[no-untyped-call]
            legal, self._facts, observations, self._scale, of_facts
        )
        return weight[:actions], bias[:actions], scores

    def _hidden_and_values(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        entries = observations.numpy()
        if np.count_nonzero(entries) > _TOO_DENSE * entries.size:
            scaled, bodies = self.features_extractor(observations), self.mlp_extractor
            actor, critic = bodies.policy_net(scaled), bodies.value_net(scaled)
        else:
            inputs = SparseInputs(entries, self._scale)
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


def fact_arguments(network: Network, game: Game) -> dict[str, Any]:
    """What `FactPolicy` takes beyond that."""
    return {"facts": action_facts(game).tolist() if network.action_facts else []}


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
