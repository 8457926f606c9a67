"""How well TD plays the two example games, against opponents that are not ours."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

import pyramid_envs as pe
from benchmarks.own_games import EXAMPLES, example
from pyramid_envs.evaluation.matches.statistics import mean_interval
from pyramid_envs.kit import Array

GOAL = 100
OPENING_MOVES, ROLLOUTS = 2, 10_000


class OptimalPig:
    """Two-seat Pig, solved by value iteration over [my score, their score, turn total]."""

    def __init__(self) -> None:
        won = (np.add.outer(range(GOAL), range(GOAL)) >= GOAL)[:, None, :]
        self.chance = np.ones((GOAL, GOAL, GOAL + 6))  # of winning, for the seat to move
        self.rolls = np.zeros(self.chance.shape, bool)
        first, change = np.full((GOAL, GOAL), 0.5), 1.0  # the chances as a turn begins
        while change > 1e-9:
            passed = 1 - first.T  # [my score, their score], as their turn begins
            for total in reversed(range(GOAL)):
                rolling = (passed + self.chance[:, :, total + 2 : total + 7].sum(axis=2)) / 6
                holding = passed[np.minimum(np.arange(GOAL) + total, GOAL - 1)]
                self.rolls[:, :, total] = (rolling >= holding) & ~won[:, :, total]
                self.chance[:, :, total] = np.where(
                    won[:, :, total], 1, np.maximum(rolling, holding)
                )
            change = np.abs(self.chance[:, :, 0] - first).max()
            first = (first + self.chance[:, :, 0]) / 2  # whole steps would swing for ever

    def act_batch(self, positions: pe.Positions) -> Array:
        seen = positions.game.unflatten(positions.observation())
        rolls = self.rolls[seen["score"][:, 0], seen["score"][:, 1], seen["turn_total"][:, 0]]
        return np.where(rolls, 0, 1)


def pig(run: str, games: int = 200_000) -> str:
    result = pe.evaluate(run, pe.load("pig"), OptimalPig(), games)
    return f"{rate(result.win_rate, result.interval)} of {games:,} games against optimal play"


def connect_four(run: str, games: int = 200) -> str:
    """Each random opening is played twice, with the seats swapped."""
    game, rng = pe.load("connect_four"), np.random.default_rng(0)
    ours = pe.make_bot(f"search:400:{run}", game, seed=0)
    openings = rng.integers(game.num_actions, size=(-(-games // 2), OPENING_MOVES)).tolist()
    returns = np.array(
        [
            [against_openspiel(ours, game, opening, seat, 2 * pair + seat) for seat in range(2)]
            for pair, opening in enumerate(openings)
        ]
    )
    wins = (returns > 0).mean(axis=1)
    return (
        f"{rate(wins.mean(), mean_interval(wins))} of {returns.size:,} games, and ties "
        f"{(returns == 0).mean():.1%}, against OpenSpiel's MCTSBot with {ROLLOUTS:,} rollouts"
    )


def against_openspiel(
    ours: pe.Bot, game: pe.Game, opening: list[int], seat: int, seed: int
) -> float:
    import pyspiel

    their_game = pyspiel.load_game("connect_four")
    theirs = pyspiel.MCTSBot(
        their_game,
        pyspiel.RandomRolloutEvaluator(1, seed),
        uct_c=2,
        max_simulations=ROLLOUTS,
        max_memory_mb=1000,
        solve=True,
        seed=seed,
        verbose=False,
    )
    state, their_state, forced = game.new_state(), their_game.new_initial_state(), opening[:]
    while not state.is_over:
        if forced:
            action = forced.pop(0)
        else:
            action = ours.act(state) if state.current_player == seat else theirs.step(their_state)
        state.apply(action)
        their_state.apply_action(action)
    return state.returns()[seat]


def rate(share: float, interval: tuple[float, float]) -> str:
    return f"wins {share:.1%} (95% interval {interval[0]:.1%} to {interval[1]:.1%})"


def trained(config: Path, folder: str) -> str:
    from pyramid_training import train

    began = time.process_time()
    run = train(config, folder, quiet=True)
    print(f"Trained {config} in {(time.process_time() - began) / 60:.1f} CPU minutes", flush=True)
    return str(run)


def main() -> None:
    matches = {"pig": pig, "connect_four": connect_four}
    parser = argparse.ArgumentParser("python -m benchmarks.own_strength", description=__doc__)
    parser.add_argument("game", choices=matches)
    parser.add_argument("run", nargs="?", type=Path, help="or a config; by default the example's")
    parser.add_argument("--games", type=int)
    arguments = parser.parse_args()
    example(arguments.game)
    given = arguments.run or EXAMPLES / f"{arguments.game}.yaml"
    with tempfile.TemporaryDirectory() as folder:
        run = trained(given, folder) if given.suffix == ".yaml" else str(given)
        games = [arguments.games] if arguments.games else []
        print(f"{arguments.game}: {matches[arguments.game](run, *games)}")


if __name__ == "__main__":
    main()
