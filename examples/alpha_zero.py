"""AlphaZero on piggyback Snowman: `pe.Search` plays with your network, which learns from it."""

from collections import deque

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, mse_loss

import pyramid_envs as pe

GAMES_A_ROUND, SIMULATIONS, UPDATES_A_ROUND = 256, 32, 100

torch.manual_seed(0)
rng = np.random.default_rng(0)
game = pe.load("snowman", variant="piggyback")


class Network(nn.Module):
    """Gives logits, and each seat's return, starting from the observer's as observations do."""

    def __init__(self) -> None:
        super().__init__()
        self.high = torch.from_numpy(pe.env(game, dtype=np.float32).state_space.high)
        self.body = nn.Sequential(
            nn.Linear(game.observation_size, 128), nn.ReLU(), nn.Linear(128, 64), nn.ReLU()
        )
        self.actor, self.critic = nn.Linear(64, game.num_actions), nn.Linear(64, game.num_players)

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.body(observations / self.high)
        return self.actor(hidden).masked_fill(masks == 0, -1e9), self.critic(hidden).tanh()

    @torch.no_grad()
    def act_batch(self, positions: pe.Positions) -> Tensor:
        return self(*inputs(positions))[0].argmax(dim=1)

    @torch.no_grad()
    def evaluator(self, positions: pe.Positions) -> tuple[Tensor, Tensor]:
        logits, values = self(*inputs(positions))
        return logits.softmax(dim=1), rotated(values, -positions.current_player)


def inputs(positions: pe.Positions) -> tuple[Tensor, Tensor]:
    return torch.from_numpy(positions.observation()), torch.from_numpy(positions.action_mask())


def rotated(values: Tensor, steps: NDArray[np.int64]) -> Tensor:
    """Each row of [row, seat], beginning that many seats on."""
    seats = (np.arange(game.num_players) + steps[:, None]) % game.num_players
    return values.gather(1, torch.from_numpy(seats))


def self_play(search: pe.Search) -> list[Tensor]:
    """For every decision: the observation, the mask, the search's choices and the returns."""
    games, decisions = pe.Positions([game.new_state()] * GAMES_A_ROUND), []
    games.sample_chance(rng)
    while len(rows := np.flatnonzero(~games.is_over)):
        positions = games[rows]
        visits = torch.from_numpy(search.run(positions).visits).float()
        shares = visits / visits.sum(dim=1, keepdim=True)
        decisions.append((rows, positions.current_player, *inputs(positions), shares))
        positions.apply(shares.multinomial(1)[:, 0])
        positions.sample_chance(rng)
        games[rows] = positions
    returns = torch.from_numpy(games.returns()).float()
    samples = [(*parts, rotated(returns[rows], movers)) for rows, movers, *parts in decisions]
    return [torch.cat(column) for column in zip(*samples, strict=True)]


def main(rounds: int = 8) -> None:
    network = Network()
    optimiser = torch.optim.Adam(network.parameters(), lr=2e-3)
    print("Before:", pe.evaluate(network, game, against="heuristic"))

    recent: deque[list[Tensor]] = deque(maxlen=4)
    for seed in range(rounds):
        recent.append(self_play(pe.Search(game, network.evaluator, SIMULATIONS, seed)))
        observations, masks, shares, returns = map(torch.cat, zip(*recent, strict=True))
        for some in torch.randint(len(masks), (UPDATES_A_ROUND, 256)):
            logits, values = network(observations[some], masks[some])
            optimiser.zero_grad()
            (cross_entropy(logits, shares[some]) + mse_loss(values, returns[some])).backward()
            optimiser.step()
    print("After:", pe.evaluate(network, game, against="heuristic"))


if __name__ == "__main__":
    main()
