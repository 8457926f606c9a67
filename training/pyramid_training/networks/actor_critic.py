"""The actor and critic in torch, and their weights as a NumPy `Policy`."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch import Tensor, nn

from pyramid_envs.bots.networks.policy import Layers, Policy, PolicyBot, action_facts
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.inside import observation_high
from pyramid_envs.engine.positions import Positions
from pyramid_envs.engine.streams import draw_lots
from pyramid_envs.kit.position import Array
from pyramid_training.config.keys import Network
from pyramid_training.fact_policy import FactPolicy
from pyramid_training.networks.legal import LastLayer, LegalChoices, as_contiguous, listed_facts
from pyramid_training.networks.legal_loops import Listed
from pyramid_training.networks.own_draws import OwnDraws
from pyramid_training.networks.saving import lay_out_moments
from pyramid_training.networks.sparse import (
    FirstLayer,
    Observations,
    ReluLayers,
    Sparse,
    relu_layers,
)

_ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh}


class ActorCritic(FactPolicy):
    """sb3-contrib's policy. On a CPU, `act` and `assess` compute its layers sparsely."""

    def __init__(self, *args: Any, game: Game, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._game, self._scale = game, np.divide(1, observation_high(game), dtype=np.float32)
        self._facts = listed_facts(game, bool(self.facts))
        self._is_sparse = False
        self.optimizer.register_load_state_dict_post_hook(lay_out_moments)

    def begin(self, seed: int) -> None:
        """Draw the first weights as sb3-contrib does, whatever torch's defaults, and lay them out.

        The sparse layers need a CPU, a hidden layer, and their weights stored by column.
        """
        networks = _linear_layers(self.float())
        with OwnDraws(seed):
            for (*hidden, last), last_gain in zip(networks, (0.01, 1), strict=True):
                for layer in hidden:
                    self.init_weights(layer, gain=2**0.5)
                self.init_weights(last, gain=last_gain)
        self._is_sparse = self.device.type == "cpu" and min(map(len, networks)) > 1
        for *hidden, _ in networks if self._is_sparse else ():
            for layer in hidden:
                layer.weight.data = layer.weight.data.T.contiguous().T

    @torch.no_grad()
    def act(self, observations: Array, masks: Array, lots: Array) -> tuple[Array, Array, Array]:
        """Actions drawn by `lots` in [0, 1), with their values and their log-probabilities."""
        if self._is_sparse:
            values, last = self._sparse_forward(observations)
            choices = LegalChoices(masks, (self._facts, observations), *map(as_contiguous, last))
            actions, log_probs = choices.draw(lots)
            return actions, values.numpy(), log_probs
        seen = torch.as_tensor(observations, device=self.device)
        dense: Any = self.get_distribution(seen, masks).distribution
        log_probs = dense.logits.cpu().numpy()
        running = np.exp(log_probs, dtype=float).cumsum(axis=1)
        actions = (running > lots[:, None] * running[:, -1:]).argmax(axis=1)
        return actions, self.values(observations), log_probs[np.arange(len(lots)), actions]

    @torch.no_grad()
    def values(self, observations: Array) -> Array:
        if self._is_sparse:
            hidden = self._hidden(
                self.mlp_extractor.value_net, Observations(observations, self._scale)
            )
            return self.value_net(hidden).flatten().numpy()
        seen = torch.as_tensor(observations, device=self.device)
        return self.predict_values(seen).flatten().cpu().numpy()

    def assess(self, observations: Tensor, actions: Tensor, masks: Tensor) -> tuple[Any, ...]:
        """Values, the log-probabilities of these legal actions, and entropies."""
        actions = actions.long().flatten()
        if not self._is_sparse:
            values, log_probs, entropies = self.evaluate_actions(observations, actions, masks)
            return values.flatten(), log_probs, entropies
        values, last = self._sparse_forward(seen := observations.numpy())
        given = actions.numpy(), masks.to(torch.int8).numpy(), (self._facts, seen)
        return values, *LastLayer.apply(*given, *last)  # type: ignore[no-untyped-call]

    def parameters_to_vector(self) -> Array:
        return torch.cat([each.detach().flatten() for each in self.parameters()]).cpu().numpy()

    @torch.no_grad()
    def load_from_vector(self, vector: Array) -> None:
        """In place, so that each weight stays laid out as it was."""
        parts = torch.split(torch.as_tensor(vector), [each.numel() for each in self.parameters()])
        for parameter, part in zip(self.parameters(), parts, strict=True):
            parameter.copy_(part.view(parameter.shape))

    def _sparse_forward(self, observations: Array) -> tuple[Tensor, tuple[Tensor, ...]]:
        """Values, and what the actor's last layer needs."""
        body, last = self.mlp_extractor, self.action_net
        inputs = Observations(observations, self._scale)
        values = self.value_net(self._hidden(body.value_net, inputs)).flatten()
        return values, (self._hidden(body.policy_net, inputs), last.weight, last.bias)

    def _hidden(self, layers: nn.Sequential, inputs: Sparse) -> Tensor:
        parameters = [part for layer in list(layers)[::2] for part in (layer.weight, layer.bias)]
        # Torch can share the dense layers among threads, and no unit of a tanh is 0.
        if self.activation_fn is nn.ReLU and torch.get_num_threads() == 1:
            return ReluLayers.apply(inputs, *parameters)  # type: ignore[no-untyped-call]
        return layers[1:](FirstLayer.apply(inputs, *parameters[:2]))  # type: ignore[no-untyped-call]

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"game": self._game}


class SparseBot(PolicyBot):
    """Samples as its parent does, but sooner. The policy must have ReLUs."""

    def choose(self, positions: Positions, streams: Array) -> Array:
        seen, (layers, facts) = positions.observation(), self._arranged
        hidden = relu_layers(Sparse(seen), layers)[-1].entries[:, : len(layers[-1][1])]
        last = np.ascontiguousarray(hidden), *self.policy.actor[-1]
        choices = LegalChoices(positions.action_mask(), (facts, seen), *last)
        return choices.draw(draw_lots(streams))[0]

    @cached_property
    def _arranged(self) -> tuple[Layers, Listed]:
        layers = [(weight.T.copy(), bias) for weight, bias in self.policy.actor[:-1]]
        layers[0][0][:] /= observation_high(self.game)[:, None]
        return layers, listed_facts(self.game, self.policy.weighs_facts)


def opponent(policy: Policy) -> PolicyBot:
    """The quickest bot that samples from this policy."""
    is_sparse = policy.activation == "relu" and len(policy.actor) > 1
    return (SparseBot if is_sparse else PolicyBot)(policy, policy.game, 0, deterministic=False)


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
