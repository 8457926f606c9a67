"""The value networks of `pyramid_envs.nn` in torch, for learning."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.policies import BaseModel
from torch import Tensor, nn

from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import are_in
from pyramid_envs.engine.positions import Positions
from pyramid_envs.envs.common import observation_box
from pyramid_envs.kit.position import Array
from pyramid_envs.nn.crafted import (
    EVERYONE,
    NEXT,
    OWN,
    CraftedNetwork,
    crafted_shapes,
    inputs_of,
)
from pyramid_envs.nn.dense import DenseNetwork, dense_shapes, input_scale, patterns_in, viewers
from pyramid_envs.nn.evaluator import Evaluator, new_evaluator, standings_of
from pyramid_envs.nn.overlaps import MOST_COUNTED, Overlaps
from pyramid_envs.nn.tuples import Tuples
from pyramid_envs.nn.value_network import ValueNetwork
from pyramid_training.config.keys import Td

_TYPICAL_INPUTS = 30  # that are not zero
_IMPOSSIBLE = -1e9  # the logit of a seat that is out


class PositionPolicy(BaseModel, ABC):
    """Values positions. `weights` holds our own tensors, under their names in a policy file."""

    epsilon = 1e-8  # Adam's

    def __init__(self, game: Game, settings: Td, first: Mapping[str, Array]) -> None:
        super().__init__(observation_box(game), spaces.Discrete(game.num_actions))
        self.game, self.settings = game, settings
        first = {**first, "standing": np.full(1, settings.standing)}
        self.weights = nn.ParameterDict({k: torch.tensor(v).float() for k, v in first.items()})
        self.weights["standing"].requires_grad_(bool(settings.standing))

    @abstractmethod
    def network(self, copy: bool = True) -> ValueNetwork:
        """As bots and searches take it. Unless it is a copy, it is only for use at once."""

    @abstractmethod
    def _logits(self, positions: Positions) -> Tensor: ...

    def logits(self, positions: Positions) -> Tensor:
        """Of winning, as [row, seat], with the standing."""
        playing = torch.as_tensor(are_in(positions), device=self.device)
        return self._logits(positions).where(playing, _IMPOSSIBLE)

    def evaluators(self, count: int) -> list[Evaluator]:
        """Of the weights as they are now, one for each thread."""
        network = self.network(copy=False)
        return [new_evaluator(self.game, network) for _ in range(count)]

    def tensors(self) -> dict[str, Tensor]:
        """By their names in a policy file."""
        return {name.removeprefix("weights."): x for name, x in self.state_dict().items()}

    def take(self, network: ValueNetwork) -> None:
        """Start from the weights of a network of the same shape."""
        for name, tensor in self.tensors().items():
            if name != "standing" or self.settings.standing == network.has_standing:
                tensor.copy_(torch.tensor(network.tensors[name]))

    def _arrays(self, copy: bool) -> dict[str, Array]:
        return {name: x.to("cpu", copy=copy).numpy() for name, x in self.tensors().items()}

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return {"game": self.game, "settings": self.settings, "rng": np.random.default_rng(0)}


class ValuePolicy(PositionPolicy):
    """On the crafted inputs. It starts as the standing, since the logit's own weights are zero."""

    def __init__(self, game: Game, settings: Td, rng: np.random.Generator) -> None:
        shapes = crafted_shapes(game, *settings.net_arch)
        first = {name: np.zeros(shape) for name, shape in shapes.items()}
        first["seat"] = rng.normal(0, 0.5 / _TYPICAL_INPUTS**0.5, shapes["seat"])
        first["table"] = rng.normal(0, (1 / settings.net_arch[0]) ** 0.5, shapes["table"])
        super().__init__(game, settings, first)

    def network(self, copy: bool = True) -> ValueNetwork:
        return CraftedNetwork(self.game, self._arrays(copy))

    def forward(self, index: Tensor, value: Tensor, playing: Tensor, following: Tensor) -> Tensor:
        """Logits, without the standing. The arguments are those of `crafted.inputs_of`."""
        w = self.weights
        # Not embedding_bag, whose gradient on a GPU is summed in no fixed order.
        sums = torch.einsum("rsi,rsiu->rsu", value, nn.functional.embedding(index, w["seat"]))
        units = (sums + w["seat_bias"]).relu()
        next_units = nn.functional.one_hot(following, playing.shape[1]).float() @ units
        hidden = w["table_bias"] + units @ w["table"][OWN] + next_units @ w["table"][NEXT]
        if len(w["table"]) > EVERYONE:
            mean = (units * playing[..., None]).sum(1) / playing.sum(1, True)
            hidden = hidden + (mean @ w["table"][EVERYONE])[:, None]
        return hidden.relu() @ w["logit"]

    def _logits(self, positions: Positions) -> Tensor:
        *inputs, standings = (torch.as_tensor(x, device=self.device) for x in inputs_of(positions))
        return self(*inputs) + self.weights["standing"] * standings


class ObservationPolicy(PositionPolicy):
    """`forward` takes unscaled float32 observations, and counts the seats from the viewer."""

    # Until games end there is nothing to learn, and whole steps on that noise would kill the units.
    epsilon = 1e-5

    def _logits(self, positions: Positions) -> Tensor:
        viewer, places = viewers(positions)
        logits = self(torch.as_tensor(positions.observation(viewer), device=self.device).float())
        logits = logits.gather(1, torch.as_tensor(places, device=self.device))
        if self.settings.standing:
            standings = torch.as_tensor(standings_of(positions), dtype=torch.float32)
            logits = logits + self.weights["standing"] * standings.to(self.device)
        return logits


class DensePolicy(ObservationPolicy):
    scale: Tensor

    def __init__(self, game: Game, settings: Td, rng: np.random.Generator) -> None:
        shapes = dense_shapes(game, settings.net_arch, bool(settings.patterns))
        first = {name: np.zeros(shape) for name, shape in shapes.items()}
        # Adam's steps are of one size. So the first layer's weights start small, to learn fast from
        # its few inputs, and the next layer's large, or its units die. The seats start level.
        gains = {0: 0.5, 1: 3.0} | {len(settings.net_arch): 0.01}
        for layer, inputs in enumerate([_TYPICAL_INPUTS, *settings.net_arch]):
            spread = gains.get(layer, 1.5) / inputs**0.5
            first[f"weight_{layer}"] = rng.normal(0, spread, shapes[f"weight_{layer}"])
        first["weight_0"][game.observation_size :] = 0  # a pattern counts for nothing at first
        super().__init__(game, settings, first)
        self._tuples, self._overlaps = patterns_in(game, settings.net_arch, bool(settings.patterns))
        self.register_buffer("scale", torch.tensor(input_scale(game)), persistent=False)

    def network(self, copy: bool = True) -> ValueNetwork:
        return DenseNetwork(self.game, self._arrays(copy))

    def forward(self, observation: Tensor) -> Tensor:
        w, seen = self.weights, observation * self.scale
        if self._overlaps:
            seen = torch.cat([seen, self._counts(self._overlaps, seen)], 1)
        x = self._with_tuples(self._tuples, seen) if self._tuples else seen @ w["weight_0"]
        x = x + w["bias_0"]
        for layer in range(1, len(self.settings.net_arch) + 1):
            x = x.relu() @ w[f"weight_{layer}"] + w[f"bias_{layer}"]
        return x

    def _counts(self, overlaps: Overlaps, seen: Tensor) -> Tensor:
        table = partial(torch.as_tensor, device=self.device)
        entries = np.full((len(overlaps.sets), 64), len(overlaps.planes))  # past the end: a zero
        (placed,) = overlaps.bits.nonzero()
        places = np.bitwise_count(overlaps.bits[placed].view(np.uint64) - 1)
        entries[overlaps.planes[placed], places] = placed
        sets = nn.functional.pad((seen != 0).float(), (0, 1))[:, table(entries)]
        pairs = table(overlaps.pairs @ [len(entries), 1])
        return (sets @ sets.transpose(1, 2)).flatten(1)[:, pairs].clamp(max=MOST_COUNTED)

    def _with_tuples(self, tuples: Tuples, seen: Tensor) -> Tensor:
        """The first layer's sums: of the board as it is, and then of its mirror image."""
        table = partial(torch.as_tensor, device=self.device)
        planes = table(1 + np.arange(len(tuples.entries)))[:, None]
        cells = (seen[:, table(tuples.entries)] * planes).amax(1).long()
        shape, cell = tuples.fits.nonzero()
        digits = cells[:, table(cell[:, None] + tuples.offsets[shape])]
        codes = (digits * table(tuples.factors[shape])).sum(2)
        rows, sums = codes + table(tuples.first_rows[tuples.first_rows > 0]), []
        for weights in (
            self.weights["weight_0"],
            self.weights["weight_0"][table(tuples.mirrored.astype(int))],
        ):
            filled = nn.functional.embedding(rows, weights) * (codes > 0)[..., None]
            sums.append(seen @ weights[: seen.shape[1]] + filled.sum(1))
        return torch.cat(sums, 1)
