"""A dataset of `expert` games of Freeze Tag, and a network that learns to copy its moves."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

import pyramid_envs as pe

ENVS, EPOCHS, BLUNDERS = 512, 5, 0.1

torch.manual_seed(0)
rng = np.random.default_rng(0)
game = pe.load("freeze_tag")


def expert_games(steps: int) -> list[Tensor]:
    """Observations, masks and the expert's actions."""
    expert = pe.make_bot("expert:0", game, seed=0)  # one move ahead; "expert" searches further
    batch = pe.batch_env(game, ENVS, seed=0, skip_forced=True)
    step, rows = batch.reset(), []
    for _ in range(steps):
        actions = expert.act_batch(batch.positions)
        rows.append((step.observation, step.action_mask, actions))
        # Some random moves take the games to where the copy's own mistakes will.
        step = batch.step(np.where(rng.random(ENVS) < BLUNDERS, batch.random_actions(), actions))
    return [torch.from_numpy(np.concatenate(column)) for column in zip(*rows, strict=True)]


class Copy(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(game.observation_size, 256), nn.ReLU(), nn.Linear(256, game.num_actions)
        )

    def forward(self, observations: Tensor, masks: Tensor) -> Tensor:
        return self.layers(observations.float()).masked_fill(masks == 0, -1e9)

    @torch.no_grad()
    def act_batch(self, positions: pe.Positions) -> Tensor:
        seen = map(torch.from_numpy, (positions.observation(), positions.action_mask()))
        return self(*seen).argmax(dim=1)


def main(steps: int = 600) -> None:
    network = Copy()
    optimiser = torch.optim.Adam(network.parameters(), lr=3e-3)
    print("Before:", pe.evaluate(network, game, against="heuristic", games=400))

    observations, masks, actions = expert_games(steps)
    for _ in range(EPOCHS):
        for some in torch.randperm(len(actions)).split(512):
            optimiser.zero_grad()
            cross_entropy(network(observations[some], masks[some]), actions[some]).backward()
            optimiser.step()
    print("After:", pe.evaluate(network, game, against="heuristic", games=400))


if __name__ == "__main__":
    main()
