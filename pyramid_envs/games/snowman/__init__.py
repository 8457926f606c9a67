"""Snowman."""

from pyramid_envs.core.spec import GameSpec, Search
from pyramid_envs.games.snowman import heuristic, moves, observation, rules
from pyramid_envs.games.snowman.options import OPTIONS

__all__ = ["SPEC", "heuristic", "moves", "observation", "rules"]

SPEC = GameSpec(
    title="Snowman",
    designers="Nicol Schope",
    summary="Roll a snowman's three parts round a circuit, past the suns, and build it at home.",
    max_players=4,
    own_options=OPTIONS,
    search=Search(simulations=10_000, rollout=12),
)
