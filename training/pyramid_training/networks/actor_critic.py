"""The actor and critic in torch, and their weights as a NumPy `Policy`."""

from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.distributions import MaskableCategorical
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch import Tensor, nn

from pyramid_envs.bots.networks.policy import Layers, action_facts
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.inside import observation_high
from pyramid_envs.kit.position import Array
from pyramid_training.config.keys import Network
from pyramid_training.fact_policy import FactPolicy
from pyramid_training.networks import sparse_loops
from pyramid_training.networks.sparse import LastLayer, LegalChoices, SparseInputs

Choices = LegalChoices | MaskableCategorical

_ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh}
_TOO_DENSE = 0.25  # with more of its inputs set, a dense first layer is quicker


class ActorCritic(FactPolicy):
    """sb3-contrib's policy. On a CPU, its first and last layers are computed sparsely."""

    def __init__(self, *args: Any, game: Game, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._scale = np.divide(1, observation_high(game), dtype=np.float32)
        self._sources = np.array(self.facts, np.int64, ndmin=2)
        self._is_sparse = False

    def arrange_for_its_device(self) -> None:
        """The sparse layers need a CPU, a hidden layer, and first weights stored by column."""
        networks = _linear_layers(self)
        self._is_sparse = self.device.type == "cpu" and min(map(len, networks)) > 1
        for first, *_ in networks if self._is_sparse else ():
            first.weight.data = first.weight.data.T.contiguous().T

    @torch.no_grad()
    def act(self, observations: Array, masks: Array, lots: Array) -> tuple[Array, Array, Array]:
        """Actions drawn by `lots` in [0, 1), with their values and their log-probabilities."""
        inputs = (torch.as_tensor(array, device=self.device) for array in (observations, masks))
        values, choices = self._forward(*inputs)
        log_probs, actions = choices.logits.cpu().numpy(), np.empty(len(lots), np.int64)
        sparse_loops.draw(masks, log_probs, lots, actions)
        return actions, values.cpu().numpy(), log_probs[np.arange(len(lots)), actions]

    def assess(self, observations: Tensor, actions: Tensor, masks: Tensor) -> tuple[Tensor, ...]:
        """Values, the log-probabilities of these legal actions, and entropies."""
        values, choices = self._forward(observations, masks)
        return values, choices.log_prob(actions.long().flatten()), choices.entropy()

    def _forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Choices]:
        body, inputs = self.mlp_extractor, self._inputs(observations)
        values = self.value_net(body.forward_critic(inputs)).flatten()
        if self._is_sparse:
            return values, self._legal_choices(body.policy_net(inputs), observations, masks)
        choices = MaskableCategorical(logits=self.action_net(body.forward_actor(inputs)))
        choices.apply_masking(masks)
        return values, choices

    def _inputs(self, observations: Tensor) -> Any:
        if self._is_sparse:
            entries = observations.numpy()
            if np.count_nonzero(entries) <= _TOO_DENSE * entries.size:
                return SparseInputs(entries, self._scale)
        return self.features_extractor(observations)

    def _legal_choices(self, hidden: Tensor, observations: Tensor, masks: Tensor) -> LegalChoices:
        weight, bias, actions = self.action_net.weight, self.action_net.bias, masks.shape[1]
        fact_weights = torch.empty(0, 0)
        if self.facts:
            fact_weights = nn.functional.linear(hidden, weight[actions:], bias[actions:])
        facts = self._sources, observations.numpy(), self._scale
        inputs = masks.to(torch.int8).numpy(), facts, hidden, weight, bias, fact_weights
        return LegalChoices(*LastLayer.apply(*inputs))  # type: ignore[no-untyped-call]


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

    def copied(parameter: Tensor) -> Array:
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
