"""Martianopoly."""

from pyramid_envs.core.spec import GameSpec, Search
from pyramid_envs.games.martianopoly import heuristic, moves, observation, rules
from pyramid_envs.games.martianopoly.options import NESTS

__all__ = ["SPEC", "heuristic", "moves", "observation", "rules"]

SPEC = GameSpec(
    title="Martianopoly",
    designers="Jason Troutman",
    summary="Gather pyramids, grow them into trees, and bankrupt the others with the rent.",
    max_players=4,
    own_options=(NESTS,),
    search=Search(simulations=12_000, rollout=6, exploration=0.5, trust=0.05),
)
