"""A convolutional network learns Freeze Tag from its own past selves, with plain MaskablePPO."""

import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

import pyramid_envs as pe
from pyramid_training import EvaluateAgainst, SelfPlay, make_vec_env

game = pe.load("freeze_tag", max_decisions=200)


class Board(BaseFeaturesExtractor):
    """Convolves the parts of the observation that are planes of the board, and keeps the rest."""

    def __init__(self, space: spaces.Box) -> None:
        planes, rest = self.split(torch.zeros(1, game.observation_size))
        super().__init__(space, 8 * 5 * 5 + rest.shape[1])
        self.convolution = nn.Sequential(nn.Conv2d(planes.shape[1], 8, 3, padding=1), nn.ReLU())

    def forward(self, observations: Tensor) -> Tensor:
        planes, rest = self.split(observations)
        return torch.cat([self.convolution(planes).flatten(1), rest], dim=1)

    @staticmethod
    def split(observations: Tensor) -> tuple[Tensor, Tensor]:
        parts, rows = game.unflatten(observations).values(), len(observations)
        planes = [part.reshape(rows, -1, 5, 5) for part in parts if part.shape[-2:] == (5, 5)]
        rest = [part.flatten(1) for part in parts if part.shape[-2:] != (5, 5)]
        return torch.cat(planes, dim=1), torch.cat(rest, dim=1)


def main(steps: int = 120_000) -> None:
    model = MaskablePPO(
        "MlpPolicy",
        make_vec_env(game, num_envs=256, opponents="random"),
        policy_kwargs={"features_extractor_class": Board},
        learning_rate=2e-3,
        n_steps=32,
        batch_size=1024,
        n_epochs=3,
        seed=0,
    )
    evaluation = EvaluateAgainst("random", every=40_000, games=200, deterministic=False)
    model.learn(steps, callback=[SelfPlay(every=20_000), evaluation])
    for step, result in evaluation.results.items():
        print(f"step {step:,}: won {result.win_rate:.1%} against random")
    print(pe.evaluate(model, game, against="random", games=200, seed=1, deterministic=False))


if __name__ == "__main__":
    main()
