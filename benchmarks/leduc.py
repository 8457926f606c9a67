"""The example Leduc poker: its speed beside two peers', and its exploitability beside NFSP's."""

import argparse
import tempfile
import time
from typing import Any

import numpy as np
import pettingzoo

import pyramid_envs as pe
from benchmarks import workloads
from benchmarks.own_games import EXAMPLES, example
from benchmarks.timing import compare, pin, show

CHIPS = 13  # in a return of 1


def speed() -> None:
    game, theirs = example("leduc"), pettingzoo.make("aec", "classic/leduc_holdem-v4")
    pairs = {
        "AEC steps, PettingZoo": (workloads.aec_steps(game), workloads.aec_loop(theirs)),
        "Batch steps, Pgx": (
            workloads.batch_steps(game),
            workloads.pgx_steps(1024, "leduc_holdem"),
        ),
    }
    for label, pair in pairs.items():
        show(label, compare(*pair))


def ppo(seed: int) -> None:
    from pyramid_training import train

    game, began = example("leduc"), time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        train(EXAMPLES / "leduc.yaml", folder, {"seed": seed}, quiet=True)
        seconds, chips = time.process_time() - began, CHIPS * pe.exploitability(folder, game)
    print(f"PPO, seed {seed}: {chips:.3f} chips after {seconds:.0f} CPU seconds", flush=True)


def nfsp(seed: int, seconds: float) -> None:
    """OpenSpiel's, on its own Leduc poker, with the settings of its example for that game."""
    import torch
    from open_spiel.python import rl_environment
    from open_spiel.python.algorithms.exploitability import nash_conv
    from open_spiel.python.pytorch.nfsp import MODE, NFSP

    torch.set_num_threads(1)
    torch.manual_seed(seed)
    np.random.seed(seed)
    env = rl_environment.Environment("leduc_poker")
    env.seed(seed)
    sizes = env.observation_spec()["info_state"][0], env.action_spec()["num_actions"]
    agents = [NFSP(seat, *sizes, **_NFSP) for seat in range(2)]
    games, began = 0, time.process_time()
    while time.process_time() - began < seconds:
        step, games = env.reset(), games + 1
        while not step.last():
            step = env.step([agents[step.observations["current_player"]].step(step).action])
        for agent in agents:
            agent.step(step)

    class Average:
        def action_probabilities(self, state: Any, player_id: int | None = None) -> Any:
            seat, legal = state.current_player(), state.legal_actions()
            seen = {
                "info_state": [state.information_state_tensor()] * 2,
                "legal_actions": [legal] * 2,
            }
            step = rl_environment.TimeStep(seen | {"current_player": seat}, None, None, None)
            with agents[seat].temp_mode_as(MODE.AVERAGE_POLICY):
                chances = agents[seat].step(step, is_evaluation=True).probs
            return {action: chances[action] for action in legal}

    chips = nash_conv(env.game, Average()) / 2
    print(f"NFSP, seed {seed}: {chips:.3f} chips after {seconds:.0f} CPU seconds, {games:,} games")


_NFSP = {
    "hidden_layers_sizes": [128],
    "reservoir_buffer_capacity": 2_000_000,
    "replay_buffer_capacity": 200_000,
    "anticipatory_param": 0.1,
    "batch_size": 128,
    "learn_every": 64,
    "min_buffer_size_to_learn": 1000,
    "rl_learning_rate": 0.01,
    "sl_learning_rate": 0.01,
    "optimizer_str": "sgd",
    "update_target_network_every": 19_200,
    "discount_factor": 1.0,
    "epsilon_start": 0.06,
    "epsilon_end": 0.001,
    "epsilon_decay_duration": 20_000_000,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.leduc", description=__doc__)
    parser.add_argument("what", choices=["speed", "ppo", "nfsp"])
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--seconds", type=float, default=300, help="of CPU time, for NFSP")
    arguments = parser.parse_args()
    if arguments.what == "speed":
        pin(1)
        return speed()
    for seed in arguments.seeds:
        ppo(seed) if arguments.what == "ppo" else nfsp(seed, arguments.seconds)


if __name__ == "__main__":
    main()
