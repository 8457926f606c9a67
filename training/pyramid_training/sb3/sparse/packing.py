"""From a torch policy, or a NumPy one, to the sparse layers."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.distributions import MaskableCategoricalDistribution
from torch import Tensor, nn

from pyramid_envs.bots.policies import PolicyBot
from pyramid_envs.engine.internals import observation_high
from pyramid_envs.engine.positions import Positions
from pyramid_envs.engine.streams import draw_uniforms
from pyramid_envs.kit.position import Array
from pyramid_envs.nn.policy import Policy, action_facts
from pyramid_envs.nn.weights import Weights, matrices_of, packed
from pyramid_envs.parallel.forks import cached_property
from pyramid_training.compute.hooks import is_watched
from pyramid_training.sb3.mlp import divisors, is_plain, linear_layers
from pyramid_training.sb3.sparse.actor_critic import ForwardPass, SparseModel, listed_facts
from pyramid_training.sb3.sparse.layers import input_scale, layers_of


def has_sparse_form(policy: Any) -> bool:
    """Whether the sparse layers give what torch would, and leave out no code of the user's."""
    if not is_plain(policy) or is_watched(policy):
        return False
    parameters = _parameters_of(policy)
    return (
        type(policy.action_dist) is MaskableCategoricalDistribution
        and len(policy.observation_space.shape) == 1
        and min(map(len, linear_layers(policy))) > 1
        and len({*map(id, parameters)}) == len(parameters)  # no weights are tied
        and all(each.is_cpu and each.dtype == torch.float32 for each in parameters)
    )


def as_bytes(observations: Any) -> Array | None:
    """As int8, which is all that the sparse layers take; None unless they are from 0 to 127."""
    with np.errstate(invalid="ignore"):
        small = observations.astype(np.int8, copy=False)
    is_same = small is observations or np.array_equal(small, observations)
    return small if is_same and small.min() >= 0 else None


class PackedPolicy:
    """A copy of the weights of a policy that `has_sparse_form`."""

    def __init__(self, policy: Any) -> None:
        self.parameters = _parameters_of(policy)
        self._actors = 2 * len(linear_layers(policy)[0])
        self._is_relu, self._scale = policy.activation_fn is nn.ReLU, input_scale(divisors(policy))
        no_facts = torch.empty(policy.action_space.n, 0, dtype=torch.int64)
        facts = getattr(policy.action_net, "facts", no_facts).numpy()
        self._facts = listed_facts(facts, divisors(policy))
        self.weights = packed(self.arrays_of(self.parameters))
        self.model = self.model_of(self.weights)
        self._source = [array.copy() for array in _contents(policy)]

    def is_up_to_date(self, policy: Any) -> bool:
        """A callback may change the weights at any step. Comparing costs less than packing."""
        now = _contents(policy)
        is_alike = self._is_relu == (policy.activation_fn is nn.ReLU)
        return (
            is_alike
            and len(now) == len(self._source)
            and all(map(np.array_equal, now, self._source))
        )

    def arrays_of(self, tensors: Sequence[Tensor]) -> list[Array]:
        """Views for packing, of tensors that are like `parameters`."""
        arrays = [tensor.detach().numpy() for tensor in tensors]
        return _as_packed(arrays[: self._actors]) + _as_packed(arrays[self._actors :])

    def model_of(self, weights: Weights) -> SparseModel:
        """Of vectors that are laid out like `weights`."""
        matrices = matrices_of(weights)
        actor, critic = layers_of(matrices[: self._actors]), layers_of(matrices[self._actors :])
        return SparseModel(actor, critic, self._is_relu, self._scale, self._facts)


class SparseBot(PolicyBot):
    """Samples as its parent does, but sooner. The policy must have a hidden layer."""

    def choose(self, positions: Positions, streams: Array) -> Array:
        forward = ForwardPass(self._model, positions.observation())
        return forward.draw(positions.action_mask(), draw_uniforms(streams))[0]

    @cached_property
    def _model(self) -> SparseModel:
        policy, high, table = self.policy, observation_high(self.game), action_facts(self.game)
        actor = layers_of(matrices_of(packed(_as_packed([*chain(*policy.actor)]))))
        facts = listed_facts(table if policy.weighs_facts else table[:, :0], high)
        return SparseModel(actor, [], policy.activation == "relu", input_scale(high), facts)


def sampling_bot(policy: Policy) -> PolicyBot:
    """The quickest bot that samples from this policy."""
    kind = SparseBot if len(policy.actor) > 1 else PolicyBot
    return kind(policy, policy.game, 0, deterministic=False)


def _parameters_of(policy: Any) -> list[Tensor]:
    """Each weight and its bias: the actor's, and then the critic's."""
    return [part for layer in chain(*linear_layers(policy)) for part in (layer.weight, layer.bias)]


def _contents(policy: Any) -> list[Array]:
    return [divisors(policy), *(each.detach().numpy() for each in _parameters_of(policy))]


def _as_packed(arrays: list[Array]) -> list[Array]:
    """A network's weights and biases, from [out, in] to the form that `layers_of` takes."""
    return [array.T for array in arrays[:-2]] + arrays[-2:]
