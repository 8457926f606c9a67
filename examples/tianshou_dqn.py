"""Masked Q-learning with Tianshou: one network for three seats of Snowman Meltdown."""

import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.utils.net.common import Net
from tianshou.utils.torch_utils import policy_within_training_step

import pyramid_envs as pe

ENVS, ROUNDS, LONGEST = 16, 12, 300

torch.manual_seed(0)
np.random.seed(0)
game = pe.load("snowman_meltdown", num_players=3, max_decisions=LONGEST)


def make_env() -> PettingZooEnv:
    # Tianshou ends an episode as soon as any seat is done, so the seats must end together.
    return PettingZooEnv(pe.env(game, skip_forced=True, on_illegal="raise"))


env = make_env()
network = Net(state_shape=game.observation_size, action_shape=game.num_actions, hidden_sizes=[64])
dqn = DQN(
    policy=DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.3),
    optim=AdamOptimizerFactory(lr=1e-3),
    # Whole-game returns: a shorter horizon would bootstrap from another seat's observation.
    n_step_return_horizon=LONGEST,
)
algorithm = MultiAgentOffPolicyAlgorithm(algorithms=[dqn] * game.num_players, env=env)
envs, buffer = DummyVectorEnv([make_env] * ENVS), VectorReplayBuffer(20_000, ENVS)
envs.seed(0)
collector = Collector(algorithm, envs, buffer, exploration_noise=True)

with policy_within_training_step(algorithm.policy):
    for _ in range(ROUNDS):
        returns = collector.collect(n_episode=4 * ENVS, reset_before_collect=True).returns
        for _ in range(15):
            algorithm.update(buffer, sample_size=256)
print(f"The last game's returns: {returns[-1]}")


class Learner:
    def act(self, state: pe.State) -> int:
        values, _ = network(state.observation()[None])
        return max(state.legal_actions(), key=values[0].tolist().__getitem__)


print(pe.evaluate(Learner(), game, against="random", games=150))
