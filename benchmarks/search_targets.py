"""Whether targets from search pay: TD with `simulations` against plain TD, at equal CPU time."""

import argparse
import time
from typing import Any

import numpy as np

import pyramid_envs as pe
from benchmarks.own_games import example
from pyramid_envs.evaluation.matches.statistics import mean_interval
from pyramid_training import TD

OPENING_MOVES = 4  # at random, so that games without dice differ


def trained(game: pe.Game, seconds: float, simulations: int) -> TD:
    """With the defaults, whose learning rate falls with the CPU time that is left."""
    model = TD("MlpPolicy", game, num_envs=256, seed=0, threads=1, simulations=simulations)
    schedule = model.settings.learning_rate
    TD("MlpPolicy", game, num_envs=1, threads=1).learn(1)  # compiling is not counted
    end = time.process_time() + seconds

    def left(*_: Any) -> float:
        return max(end - time.process_time(), 0) / seconds

    model.learning_rate = lambda _: schedule(left())
    return model.learn(10**12, left, log_interval=0)


def duel(game: pe.Game, first: TD, second: TD, pairs: int) -> str:
    """The first's score, with half for a tie. Each opening is played from both seats."""
    rng, bots = np.random.default_rng(0), [pe.make_bot(model, game, 0) for model in (first, second)]
    openings = pe.Positions([game.new_state()] * pairs)
    for _ in range(OPENING_MOVES):
        openings.sample_chance(rng)
        masks = openings.action_mask()
        openings.apply((masks * (1 + rng.random(masks.shape))).argmax(axis=1))
    games, seats = openings[np.arange(pairs).repeat(2)], np.tile([0, 1], pairs)
    while not games.is_over.all():
        games.sample_chance(rng)
        for bot, theirs in zip(bots, (seats, 1 - seats), strict=True):
            rows = games.current_player == theirs
            waiting = games[rows]
            waiting.apply(bot.act_batch(waiting))  # type: ignore[attr-defined]
            games[rows] = waiting
    scores = (games.returns()[np.arange(2 * pairs), seats].reshape(pairs, 2).mean(axis=1) + 1) / 2
    low, high = mean_interval(scores)
    return f"{scores.mean():.1%} ({low:.1%} to {high:.1%}) of {2 * pairs:,} games"


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.search_targets", description=__doc__)
    parser.add_argument(
        "games", nargs="*", default=["snowman_meltdown", "freeze_tag", "connect_four"]
    )
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--simulations", type=int, nargs="+", default=[16])
    arguments = parser.parse_args()
    example("connect_four")
    for game in map(pe.load, arguments.games):
        plain = trained(game, arguments.seconds, 0)
        for simulations in arguments.simulations:
            model = trained(game, arguments.seconds, simulations)
            steps = f"{model.num_timesteps:,} steps against {plain.num_timesteps:,}"
            print(
                f"{game.name}, {simulations}: {duel(game, model, plain, 2000)}; {steps}", flush=True
            )


if __name__ == "__main__":
    main()
