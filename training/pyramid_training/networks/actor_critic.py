"""The actor and critic in torch, and their weights as a NumPy `Policy`."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch import Tensor, nn

from pyramid_envs.bots.networks.policy import Layers, Policy, PolicyBot, action_facts
from pyramid_envs.bots.networks.weights import Weights, matrices_of, packed
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.inside import observation_high
from pyramid_envs.engine.positions import Positions
from pyramid_envs.engine.streams import draw_lots
from pyramid_envs.kit.position import Array
from pyramid_envs.support.forks import cached_property
from pyramid_training.config.keys import Network
from pyramid_training.fact_policy import FactPolicy
from pyramid_training.networks.legal import Assessment, SparseModel, listed_facts
from pyramid_training.networks.own_draws import OwnDraws
from pyramid_training.networks.saving import lay_out_moments
from pyramid_training.networks.sparse import input_scale, layers_of

_ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh}


class ActorCritic(FactPolicy):
    """sb3-contrib's policy. On a CPU, `act` and `values` compute its layers sparsely."""

    def __init__(self, *args: Any, game: Game, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._game, self._scale = game, input_scale(observation_high(game))
        self._facts = listed_facts(game, bool(self.facts))
        self.is_sparse = False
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
        self.is_sparse = self.device.type == "cpu" and min(map(len, networks)) > 1
        for *hidden, _ in networks if self.is_sparse else ():
            for layer in hidden:
                layer.weight.data = layer.weight.data.T.contiguous().T

    @torch.no_grad()
    def act(self, observations: Array, masks: Array, lots: Array) -> tuple[Array, Array, Array]:
        """Actions drawn by `lots` in [0, 1), with their values and their log-probabilities."""
        if self.is_sparse:
            assessment = self._assessment(observations)
            actions, log_probs = assessment.draw(masks, lots)
            return actions, assessment.values(), log_probs
        seen = torch.as_tensor(observations, device=self.device)
        dense: Any = self.get_distribution(seen, masks).distribution
        log_probs = dense.logits.cpu().numpy()
        running = np.exp(log_probs, dtype=float).cumsum(axis=1)
        actions = (running > lots[:, None] * running[:, -1:]).argmax(axis=1)
        return actions, self.values(observations), log_probs[np.arange(len(lots)), actions]

    @torch.no_grad()
    def values(self, observations: Array) -> Array:
        if self.is_sparse:
            return self._assessment(observations).values()
        seen = torch.as_tensor(observations, device=self.device)
        return self.predict_values(seen).flatten().cpu().numpy()

    def layers_parameters(self) -> list[Tensor]:
        """Each weight and its bias: the actor's, and then the critic's."""
        layers = chain(*_linear_layers(self))
        return [parameter for layer in layers for parameter in (layer.weight, layer.bias)]

    def arrays_of(self, tensors: Sequence[Tensor]) -> list[Array]:
        """Views for the sparse layers, of tensors that are like `layers_parameters`."""
        arrays, middle = [tensor.detach().numpy() for tensor in tensors], self._actors_tensors()
        return _as_stored(arrays[:middle]) + _as_stored(arrays[middle:])

    def sparse_model(self, weights: Weights) -> SparseModel:
        """From those views, packed."""
        matrices, middle = matrices_of(weights), self._actors_tensors()
        actor, critic = layers_of(matrices[:middle]), layers_of(matrices[middle:])
        return SparseModel(actor, critic, self.activation_fn is nn.ReLU, self._scale, self._facts)

    def parameters_to_vector(self) -> Array:
        return torch.cat([each.detach().flatten() for each in self.parameters()]).cpu().numpy()

    @torch.no_grad()
    def load_from_vector(self, vector: Array) -> None:
        """In place, so that each weight stays laid out as it was."""
        parts = torch.split(torch.as_tensor(vector), [each.numel() for each in self.parameters()])
        for parameter, part in zip(self.parameters(), parts, strict=True):
            parameter.copy_(part.view(parameter.shape))

    def _actors_tensors(self) -> int:
        return 2 * len(_linear_layers(self)[0])

    def _assessment(self, observations: Array) -> Assessment:
        weights = packed(self.arrays_of(self.layers_parameters()))
        return Assessment(self.sparse_model(weights), observations)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"game": self._game}


class SparseBot(PolicyBot):
    """Samples as its parent does, but sooner. The policy must have a hidden layer."""

    def choose(self, positions: Positions, streams: Array) -> Array:
        assessment = Assessment(self._model, positions.observation())
        return assessment.draw(positions.action_mask(), draw_lots(streams))[0]

    @cached_property
    def _model(self) -> SparseModel:
        policy, scale = self.policy, input_scale(observation_high(self.game))
        actor = layers_of(matrices_of(packed(_as_stored([*chain(*policy.actor)]))))
        facts = listed_facts(self.game, policy.weighs_facts)
        return SparseModel(actor, [], policy.activation == "relu", scale, facts)


def opponent(policy: Policy) -> PolicyBot:
    """The quickest bot that samples from this policy."""
    kind = SparseBot if len(policy.actor) > 1 else PolicyBot
    return kind(policy, policy.game, 0, deterministic=False)


def _as_stored(arrays: list[Array]) -> list[Array]:
    """A network's weights and biases, from [out, in] to the form that `layers_of` takes."""
    return [array.T for array in arrays[:-2]] + arrays[-2:]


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
