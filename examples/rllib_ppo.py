"""Masked PPO with RLlib: one network for three seats of Snowman Meltdown."""

from typing import Any

import numpy as np
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from ray.tune import register_env
from torch import Tensor, nn

import pyramid_envs as pe

ROUNDS, STEPS_A_ROUND = 6, 2000

game = pe.load("snowman_meltdown", num_players=3)


def make_env(_: object) -> PettingZooEnv:
    # RLlib first checks an env with actions that ignore the masks.
    return PettingZooEnv(pe.env(game, skip_forced=True, on_illegal="random"))


class Masked(TorchRLModule, ValueFunctionAPI):  # type: ignore[misc]
    def setup(self) -> None:
        self.body = nn.Sequential(nn.Linear(game.observation_size, 64), nn.ReLU())
        self.actor, self.critic = nn.Linear(64, game.num_actions), nn.Linear(64, 1)

    def logits(self, observation: Tensor, action_mask: Tensor) -> Tensor:
        return self.actor(self.body(observation)).masked_fill(action_mask == 0, -1e9)

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, Tensor]:
        return {Columns.ACTION_DIST_INPUTS: self.logits(**batch[Columns.OBS])}

    def compute_values(self, batch: dict[str, Any], embeddings: object = None) -> Tensor:
        return self.critic(self.body(batch[Columns.OBS]["observation"]))[:, 0]


register_env("meltdown", make_env)
algorithm = (
    PPOConfig()
    .environment("meltdown")
    .env_runners(num_env_runners=0, num_envs_per_env_runner=8, batch_mode="complete_episodes")
    .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
    .rl_module(rl_module_spec=RLModuleSpec(Masked))
    .training(train_batch_size_per_learner=STEPS_A_ROUND, minibatch_size=500, num_epochs=4, lr=2e-3)
    .debugging(seed=0)
    .build_algo()
)
for _ in range(ROUNDS):
    results = algorithm.train()
print(f"Mean returns: {results['env_runners']['agent_episode_returns_mean']}")
network = algorithm.get_module("shared")


class Learner:
    def act_batch(self, positions: pe.Positions) -> Tensor:
        seen = torch.from_numpy(positions.observation(dtype=np.float32))
        return network.logits(seen, torch.from_numpy(positions.action_mask())).argmax(dim=1)


print(pe.evaluate(Learner(), game, against="random", games=300))
algorithm.stop()
