"""Self-play from scratch on `batch_env`: one network plays every seat of Snowman Meltdown.

The method is REINFORCE: each decision is credited with what its own seat was paid next.
"""

import torch
from torch import Tensor, nn
from torch.distributions import Categorical

import pyramid_envs as pe

ENVS, STEPS, UPDATES, DISCOUNT = 128, 64, 30, 0.98

torch.manual_seed(0)
game = pe.load("snowman_meltdown", num_players=3)
network = nn.Sequential(
    nn.Linear(game.observation_size, 64), nn.ReLU(), nn.Linear(64, game.num_actions)
)
optimiser = torch.optim.Adam(network.parameters(), lr=5e-3)


def policy(observation: object, mask: object) -> Categorical:
    logits = network(torch.as_tensor(observation).float())
    return Categorical(logits=logits.masked_fill(torch.as_tensor(mask) == 0, -1e9))


batch = pe.batch_env(game, ENVS, seed=0, skip_forced=True)
step = batch.reset()
for _ in range(UPDATES):
    played = []
    for _ in range(STEPS):
        choice, mover = policy(step.observation, step.action_mask), step.current_player
        actions: Tensor = choice.sample()
        step = batch.step(actions.numpy())
        played.append((choice.log_prob(actions), mover, step))

    loss, future = torch.zeros(()), torch.zeros(ENVS, game.num_players)
    for log_prob, mover, after in reversed(played):
        # A seat's reward can come on any turn; `done` says when.
        future = torch.where(
            torch.tensor(after.done), torch.tensor(after.rewards), DISCOUNT * future
        )
        loss -= (log_prob * future[torch.arange(ENVS), mover]).mean()
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()


class Learner:
    def act_batch(self, positions: pe.Positions) -> Tensor:
        return policy(positions.observation(), positions.action_mask()).logits.argmax(dim=1)


print(pe.evaluate(Learner(), game, against="random", games=150))
