"""The time that `expert` takes for a move, beside `mcts`'s, in games between them."""

import numpy as np

import pyramid_envs as pe
from benchmarks.timing import Comparison, now, summarise

ROUNDS, SECONDS = 7, 1.2  # of both bots together, in a round


def compare_times(game: pe.Game) -> Comparison:
    """`mcts`'s rate over `expert`'s, which is `expert`'s time over `mcts`'s. None is forced."""
    bots = [pe.make_bot(name, game, seed=0) for name in ("mcts", "expert")]
    rng, state = np.random.default_rng(0), game.new_state()

    def one_round() -> tuple[float, float]:
        nonlocal state
        moves, seconds = np.zeros(2), np.zeros(2)
        while seconds.sum() < SECONDS or not moves.all():
            if state.is_over:
                state = game.new_state()
            elif state.chance_outcomes():
                state.sample_chance(rng)
            elif len(legal := state.legal_actions()) == 1:
                state.apply(legal[0])
            else:
                mover, start = (state.current_player or 0) % 2, now()
                action = bots[mover].act(state)
                seconds[mover] += now() - start
                moves[mover] += 1
                state.apply(action)
        return moves[0] / seconds[0], moves[1] / seconds[1]

    one_round()  # to warm up
    return summarise([one_round() for _ in range(ROUNDS)])
