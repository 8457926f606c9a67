"""Attention over seats: a value network for Freeze Tag, trained at three seats and played at four.

No weight depends on the number of seats, so `transfer:` can seat it at any table.
"""

import tempfile
from pathlib import Path

import torch
from torch import Tensor, nn

import pyramid_envs as pe
from pyramid_training import TD, register_network

BY_SEAT = ("uncovered", "frozen", "escaped", "turn", "lifted")  # features whose first axis is seats


class SeatAttention(nn.Module):
    def __init__(self, game: pe.Game, width: int = 32) -> None:
        super().__init__()
        self.game = game
        size = self.tokens(torch.zeros(1, game.observation_size)).shape[2]
        self.embed = nn.Sequential(nn.Linear(size, width), nn.ReLU())
        self.attend = nn.MultiheadAttention(width, num_heads=2, batch_first=True)
        self.head = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, 1))

    def tokens(self, observation: Tensor) -> Tensor:
        """[row, seat, entry]: each seat's pieces, and where it sits. The viewer's side is zeros."""
        features = self.game.unflatten(observation)
        own = [
            features[name].reshape(len(observation), self.game.num_players, -1) for name in BY_SEAT
        ]
        return torch.cat([*own, nn.functional.pad(features["side"], (0, 0, 1, 0))], dim=2)

    def forward(self, observation: Tensor) -> Tensor:
        seats = self.embed(self.tokens(observation))
        others, _ = self.attend(seats, seats, seats, need_weights=False)
        return self.head(torch.cat([seats, others], dim=2))[..., 0]


register_network("seat_attention", SeatAttention)


def main(steps: int = 60_000) -> None:
    three, four = (pe.load("freeze_tag", num_players=seats) for seats in (3, 4))
    model = TD(SeatAttention, three, standing=False, num_envs=128, batch_size=256, seed=0)
    with tempfile.TemporaryDirectory() as folder:
        model.learn(steps).save_policy(path := Path(folder, "three.safetensors"))
        print("Three seats:", pe.evaluate(path, three, against="random", games=120))
        print("Four seats:", pe.evaluate(f"transfer:{path}", four, against="random", games=120))


if __name__ == "__main__":
    main()
