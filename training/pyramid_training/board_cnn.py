"""A convolutional features extractor for any game that has a board."""

from collections import Counter

import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import definition_of, observation_high


class BoardCnn(BaseFeaturesExtractor):
    """A stable-baselines3 features extractor that convolves the planes of a game's board.

    The board's shape is taken from the observation's features: it is the pair of last two axes that
    holds the most entries. The rest of the observation is passed on beside the convolved planes.
    Every entry is first divided by its upper bound.

    Args:
        observation_space: The env's observation space. The policy passes it in.
        game: The `Game`. A config passes it in; in Python, put it in `features_extractor_kwargs`.
        channels: How many planes each convolution makes.
        layers: How many convolutions there are, each 3 by 3 and followed by a ReLU.
    """

    high: Tensor
    planes: Tensor
    rest: Tensor

    def __init__(
        self, observation_space: spaces.Box, game: Game, channels: int = 16, layers: int = 1
    ) -> None:
        planes, rest = _planes_and_rest(game)
        super().__init__(observation_space, channels * planes[0].numel() + len(rest))
        self.register_buffer("high", torch.tensor(observation_high(game)).float(), False)
        self.register_buffer("planes", planes, False)
        self.register_buffer("rest", rest, False)
        self.convolutions = nn.Sequential()
        for inputs in [len(planes), *[channels] * (layers - 1)]:
            self.convolutions.extend([nn.Conv2d(inputs, channels, 3, padding=1), nn.ReLU()])

    def forward(self, observations: Tensor) -> Tensor:
        scaled = observations / self.high
        board = scaled.index_select(1, self.planes.flatten()).view(-1, *self.planes.shape)
        return torch.cat([self.convolutions(board).flatten(1), scaled[:, self.rest]], dim=1)


def _planes_and_rest(game: Game) -> tuple[Tensor, Tensor]:
    """The numbers of the observation's entries, as [plane, row, column] and as a list."""
    parts = game.unflatten(torch.arange(game.observation_size)).values()
    sizes = Counter[tuple[int, ...]]()
    for part in parts:
        if part.ndim >= 2:
            sizes[part.shape[-2:]] += part.numel()
    if not sizes:
        raise ValueError(f"{definition_of(game).title} has no feature with rows and columns")
    ((board, _),) = sizes.most_common(1)
    planes = [part.reshape(-1, *board) for part in parts if part.shape[-2:] == board]
    rest = [part.flatten() for part in parts if part.shape[-2:] != board]
    return torch.cat(planes), torch.cat([torch.arange(0), *rest])
