"""PQN (Gallici et al., 2025) by self-play over `batch_env`, as an entry to the benchmark.

One Q-network with layer normalisation plays every seat, and learns from Q(λ) returns, with no
replay buffer and no target network.
"""

from collections.abc import Generator, Sequence

import numpy as np
import torch
from torch import Tensor, nn

import pyramid_envs as pe
import pyramid_training

ENVS, STEPS, MINIBATCH, WIDTH = 128, 64, 256, 128
LEARNING_RATE, GAMMA, LAMBDA = 1e-3, 0.99, 0.8


class QBot:
    def __init__(self, game: pe.Game) -> None:
        self.network = nn.Sequential(
            *(nn.Linear(game.observation_size, WIDTH), nn.LayerNorm(WIDTH), nn.ReLU()),
            *(nn.Linear(WIDTH, WIDTH), nn.LayerNorm(WIDTH), nn.ReLU()),
            nn.Linear(WIDTH, game.num_actions),
        )

    @torch.no_grad()
    def best(self, observations: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The legal action with the highest value in each row, and that value."""
        values = self.network(torch.from_numpy(observations).float()).numpy()
        values = np.where(masks, values, -np.inf)
        return values.argmax(axis=1), values.max(axis=1)

    def act_batch(self, positions: pe.Positions) -> np.ndarray:
        return self.best(positions.observation(), positions.action_mask())[0]


def lambda_returns(rollout: Sequence[tuple[np.ndarray, ...]]) -> Tensor:
    """Each decision looks to the same seat's next one. It is NaN if that is yet to come."""
    ahead, envs, targets = np.full(rollout[0][2].shape, np.nan), np.arange(ENVS), []
    for seats, values, rewards, done in reversed(rollout):
        ahead = np.where(done, rewards, ahead)  # a truncated game counts as a draw
        targets.append(target := ahead[envs, seats])
        mixed = np.where(np.isnan(target), values, LAMBDA * target + (1 - LAMBDA) * values)
        ahead[envs, seats] = GAMMA * mixed
    return torch.from_numpy(np.concatenate(targets[::-1])).float()


def learn(game: pe.Game, seed: int) -> Generator[QBot, float, None]:
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    rng, bot = np.random.default_rng(seed), QBot(game)
    optimizer = torch.optim.Adam(bot.network.parameters(), fused=True)
    batch = pe.batch_env(game, ENVS, seed=seed, skip_forced=True)
    step, remaining = batch.reset(), 1.0
    while True:
        seen, chosen, rollout = [], [], []
        for _ in range(STEPS):
            actions, values = bot.best(step.observation, step.action_mask)
            explores = rng.random(ENVS) < 0.02 + 0.3 * remaining**2
            seen.append(step.observation)
            chosen.append(np.where(explores, batch.random_actions(), actions))
            seats, step = step.current_player, batch.step(chosen[-1])
            rollout.append((seats, values, step.rewards, step.done))
            remaining = yield bot  # the share of the budget that is left
        observations, taken = (torch.from_numpy(np.concatenate(x)) for x in (seen, chosen))
        targets = lambda_returns(rollout)
        known = torch.from_numpy(rng.permutation(np.flatnonzero(~targets.isnan())))
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * remaining
        for rows in known.split(MINIBATCH):
            guesses = bot.network(observations[rows].float()).gather(1, taken[rows, None])
            optimizer.zero_grad()
            nn.functional.mse_loss(guesses[:, 0], targets[rows]).backward()
            optimizer.step()


if __name__ == "__main__":
    pyramid_training.benchmark(learn, "runs/pqn", name="PQN", track="model-free")
