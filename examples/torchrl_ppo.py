"""Masked PPO with TorchRL: one network for three seats of Snowman Meltdown."""

import torch
from tensordict import TensorDict
from tensordict.nn import TensorDictModule
from torchrl.envs import PettingZooWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss

import pyramid_envs as pe

ROUNDS, GAMES_A_ROUND = 10, 10
SEEN = ("observation", "observation")

torch.manual_seed(0)
game = pe.load("snowman_meltdown", num_players=3)
# TorchRL cannot retire one seat of an AEC env while the rest play on, so they must end together.
aec = pe.env(game, skip_forced=True, on_illegal="raise")
env = PettingZooWrapper(aec, use_mask=True, group_map={"seats": aec.possible_agents}, seed=0)

network = MLP(game.observation_size, game.num_actions, num_cells=[64])
actor = ProbabilisticActor(
    TensorDictModule(network, [SEEN], ["logits"]),
    in_keys={"logits": "logits", "mask": "action_mask"},
    distribution_class=MaskedCategorical,
    default_interaction_type="random",
    return_log_prob=True,
)
critic = TensorDictModule(MLP(game.observation_size, 1, num_cells=[64]), [SEEN], ["state_value"])
objective = ClipPPOLoss(actor, critic, normalize_advantage=True)
optimiser = torch.optim.Adam(objective.parameters(), lr=2e-3)


def act(step: TensorDict) -> TensorDict:
    actor(step["seats"])
    return step


@torch.no_grad()
def one_game() -> TensorDict:
    """Each decision of a game, with its own seat's return as the target."""
    steps = env.rollout(2000, act)
    seats, returns = steps["seats"], steps["next", "seats", "reward"].sum(0)
    seats["value_target"] = returns.expand(len(steps), -1, -1)
    seats["advantage"] = seats["value_target"] - critic(seats)["state_value"]
    return seats[seats["mask"]]  # only the seat to move


for _ in range(ROUNDS):
    decisions = torch.cat([one_game() for _ in range(GAMES_A_ROUND)])
    for _ in range(8):
        losses = objective(decisions)
        optimiser.zero_grad()
        (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
        optimiser.step()
print(f"The last game's returns: {aec.game_state.returns()}")


class Learner:
    def act(self, state: pe.State) -> int:
        logits = network(torch.tensor(state.observation(), dtype=torch.float32))
        return max(state.legal_actions(), key=logits.tolist().__getitem__)


print(pe.evaluate(Learner(), game, against="random", games=150))
