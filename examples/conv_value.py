"""A convolutional value network for Freeze Tag.

pyramid-envs --import examples/conv_value.py train examples/conv_value.yaml --out runs/conv
pyramid-envs --import examples/conv_value.py eval search:50:runs/conv
"""

import torch
from torch import Tensor, nn

import pyramid_envs as pe
from pyramid_training import register_network

PLANES = ("uncovered", "frozen", "stacks")  # the features that end in the board's two axes


class ConvValue(nn.Module):
    def __init__(self, game: pe.Game, channels: int = 16, hidden: int = 64) -> None:
        super().__init__()
        self.game = game
        board, rest = self.split(torch.zeros(1, game.observation_size))
        self.convolve = nn.Sequential(nn.Conv2d(board.shape[1], channels, 3, padding=1), nn.ReLU())
        self.head = nn.Sequential(
            nn.Linear(channels * 25 + rest.shape[1], hidden),
            nn.ReLU(),
            nn.Linear(hidden, game.num_players),
        )

    def split(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        features, rows = self.game.unflatten(observation), len(observation)
        board = torch.cat([features.pop(name).reshape(rows, -1, 5, 5) for name in PLANES], dim=1)
        return board, torch.cat([other.flatten(1) for other in features.values()], dim=1)

    def forward(self, observation: Tensor) -> Tensor:
        """Logits of winning, as [row, seat], with the viewer first."""
        board, rest = self.split(observation)
        return self.head(torch.cat([self.convolve(board).flatten(1), rest], dim=1))


register_network("conv_value", ConvValue)
