"""A user's torch network with `act_batch`, beside the same network as a policy file."""

from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from torch import Tensor, nn

import pyramid_envs as pe
from benchmarks.timing import Comparison, Work, compare
from pyramid_envs.nn.policy import Policy
from pyramid_envs.nn.policy_file import save_policy
from pyramid_training.compute.hardware import cpu_settings

HIDDEN, GAMES = (128, 128), 512


class TorchBot:
    def __init__(self, game: pe.Game) -> None:
        widths = game.observation_size, *HIDDEN, game.num_actions
        self.layers = [nn.Linear(*pair) for pair in pairwise(widths)]
        parts = [part for layer in self.layers for part in (layer, nn.ReLU())]
        self.network = nn.Sequential(*parts[:-1])
        self.high = torch.from_numpy(pe.env(game, dtype=np.float32).state_space.high)

    @torch.no_grad()
    def act_batch(self, positions: pe.Positions) -> Tensor:
        logits = self.network(torch.from_numpy(positions.observation()) / self.high)
        illegal = torch.from_numpy(positions.action_mask() == 0)
        return logits.masked_fill(illegal, -torch.inf).argmax(dim=1)


def compare_own_bot(game: pe.Game) -> Comparison:
    """Games against `heuristic`. The network is untrained, and plays the same moves both ways."""

    def match(player: object) -> Work:
        return lambda: pe.evaluate(player, game, games=GAMES).games

    torch.manual_seed(0)
    bot = TorchBot(game)
    actor = [(layer.weight.detach().numpy(), layer.bias.detach().numpy()) for layer in bot.layers]
    critic = [(np.zeros((1, game.observation_size), np.float32), np.zeros(1, np.float32))]
    with cpu_settings(1), TemporaryDirectory() as folder:
        path = Path(folder, "policy.safetensors")
        save_policy(Policy(game, actor, critic, "relu"), path)
        return compare(match(bot), match(pe.make_bot(path, game)), rounds=5)
