"""Freeze Tag."""

from pyramid_envs.core.spec import GameSpec, Search
from pyramid_envs.games.freeze_tag import heuristic, moves, observation, rules

__all__ = ["SPEC", "heuristic", "moves", "observation", "rules"]

SPEC = GameSpec(
    title="Freeze Tag",
    designers="Jeanne Rink Kramer-Smyth",
    summary="Race three pyramids across the board, freezing and throwing back the others.",
    max_players=4,
    search=Search(simulations=1000, rollout=6),
)
