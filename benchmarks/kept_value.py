"""How often a player of Connect Four keeps the solved value of a position.

The solver is the package bitbully. It is under the AGPL, so nothing else of ours imports it.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import pyramid_envs as pe
from benchmarks.own_games import EXAMPLES, example
from benchmarks.own_strength import trained
from pyramid_envs.evaluation.matches.statistics import mean_interval
from pyramid_envs.kit.position import Array

RANDOM_MOVES = 0.25  # the share of them in the games that the positions come from


def critical_positions(game: pe.Game, count: int, seed: int) -> tuple[pe.Positions, Array]:
    """Distinct positions in which some move loses value, and a mask of the moves that keep it."""
    import bitbully

    solver, rng = bitbully.BitBully(), np.random.default_rng(seed)
    found: dict[bytes, tuple[pe.State, Array]] = {}
    while len(found) < count:
        state, board = game.new_state(), bitbully.Board()
        while legal := state.legal_actions():
            scores = solver.score_all_moves(board)
            values = np.sign([scores[action] for action in legal])
            keeping = np.array(legal)[values == values.max()]
            if len(keeping) < len(legal):
                mask = np.isin(np.arange(game.num_actions), keeping)
                found[state.observation().tobytes()] = state.copy(), mask
            perfect = [action for action in legal if scores[action] == max(scores.values())]
            action = int(rng.choice(legal if rng.random() < RANDOM_MOVES else perfect))
            state.apply(action)
            board.play(action)
    states, masks = zip(*[*found.values()][:count], strict=True)
    return pe.Positions(states), np.array(masks)


def described(player: str, positions: pe.Positions, keeps: Array) -> str:
    actions = pe.make_bot(player, positions.game, seed=0).act_batch(positions)
    kept = keeps[np.arange(len(actions)), actions] * 1.0
    low, high = mean_interval(kept)
    return f"{kept.mean():.1%} (95% interval {low:.1%} to {high:.1%})"


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.kept_value", description=__doc__)
    parser.add_argument("runs", nargs="*", type=Path, help="or configs; by default the example's")
    parser.add_argument("--positions", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=0, help="another gives fresh positions")
    arguments = parser.parse_args()
    test = critical_positions(example("connect_four"), arguments.positions, arguments.seed)
    for given in arguments.runs or [EXAMPLES / "connect_four.yaml"]:
        with tempfile.TemporaryDirectory() as folder:
            run = trained(given, folder) if given.suffix == ".yaml" else str(given)
            print(f"{given} keeps the value in {described(run, *test)}")
            print(f"With search:400, in {described(f'search:400:{run}', *test)}", flush=True)


if __name__ == "__main__":
    main()
