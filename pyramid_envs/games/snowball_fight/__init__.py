"""Snowball Fight!"""

from pyramid_envs.core.spec import GameSpec, Search
from pyramid_envs.games.snowball_fight import heuristic, moves, observation, rules

__all__ = ["SPEC", "heuristic", "moves", "observation", "rules"]

SPEC = GameSpec(
    title="Snowball Fight!",
    designers="Erik Oosterwal",
    summary="Trade pyramids with the melee, and be the last with any in hand.",
    max_players=8,
    max_decisions=10_000,
    search=Search(simulations=15_000),
)
