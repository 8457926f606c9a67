"""Seeded searches, and what is asked of the files of release 0.2. Only public names are used."""

from pathlib import Path

import numpy as np

import pyramid_envs as pe

STORED = Path(__file__).parents[1] / "stored" / "0.2"
TABLES = {
    "snowman_meltdown-2": ("snowman_meltdown", {}),
    "snowman_meltdown-4": ("snowman_meltdown", {"num_players": 4}),
    "snowball_fight-2": ("snowball_fight", {}),
    "snowball_fight-5": ("snowball_fight", {"num_players": 5}),
    "snowman-2": ("snowman", {"variant": "piggyback"}),
    "snowman-3": ("snowman", {"num_players": 3}),
    "freeze_tag-2": ("freeze_tag", {}),
    "freeze_tag-3": ("freeze_tag", {"num_players": 3}),
    "martianopoly-2": ("martianopoly", {}),
    "martianopoly-4": ("martianopoly", {"num_players": 4}),
}


def table(label):
    name, options = TABLES[label]
    return pe.load(name, **options)


def some_positions(game):
    """Every seventh position after the start of a random game, rolls included."""
    state, rng, kept = game.new_state(), np.random.default_rng(2), []
    while not state.is_over and len(kept) < 120:
        kept.append(state.copy())
        moves = list(state.chance_outcomes()) or state.legal_moves()
        state.play(moves[rng.integers(len(moves))])
    return pe.Positions(kept[::-7][:8])


def made_up(positions):
    """An evaluator whose numbers are exact in floating point, and depend on the position."""
    game = positions.game
    seen = positions.observation().astype(np.int64)
    code = seen @ (np.arange(game.observation_size) % 17)
    priors = (code[:, None] + np.arange(game.num_actions) * 5) % 8 + 1
    values = ((code[:, None] * np.arange(1, game.num_players + 1)) % 16 - 2) / 16
    return priors, values


def found(game, evaluator, simulations):
    result = pe.Search(game, evaluator, simulations, seed=3).run(some_positions(game))
    tried = ~np.isnan(result.action_values)
    return {
        "action": result.action.tolist(),
        "tried": [row.nonzero()[0].tolist() for row in tried],
        "visits": result.visits[tried].tolist(),
        "action_values": result.action_values[tried].round(5).tolist(),
        "values": result.values.ravel().round(5).tolist(),
    }


def searches(game):
    evaluators = {"function": made_up, "expert": "expert", "heuristic": "heuristic"}
    return {
        f"{name}:{simulations}": found(game, evaluator, simulations)
        for name, evaluator in evaluators.items()
        for simulations in (0, 40)
    }


def expert_games(game):
    """The start of a game between seeded bots."""
    histories = {}
    for name, moves in {"expert": 60, "expert:0": 300}.items():
        state, rng, bot = game.new_state(), np.random.default_rng(4), pe.make_bot(name, game, 5)
        for _ in range(moves):
            if state.current_player == pe.CHANCE:
                state.sample_chance(rng)
            elif not state.is_over:
                state.apply(bot.act(state))
        histories[name] = ", ".join(state.history)
    return histories
