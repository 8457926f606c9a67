"""Snowman Meltdown."""

from pyramid_envs.core.spec import GameSpec, Search
from pyramid_envs.games.snowman_meltdown import heuristic, moves, observation, options, rules

__all__ = ["SPEC", "heuristic", "moves", "observation", "rules"]

SPEC = GameSpec(
    title="Snowman Meltdown",
    designers="Ron Hale-Evans and Marty Hale-Evans",
    summary="Chase snowmen around a wrapping board of tiles, to melt them or hold them up.",
    max_players=rules.SEATS,
    own_options=options.OPTIONS,
    search=Search(simulations=3000, rollout=6),
)
