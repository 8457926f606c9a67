"""The fingerprints of a user's game. Its words and its picture are in none of them."""

from typing import Any

import numpy as np

from pyramid_envs.kit.definition import Feature, GameDefinition
from pyramid_envs.kit.position import Header, fields
from pyramid_envs.user_code.fingerprints import Fingerprints, fingerprint

RULES, INPUTS, HEURISTIC = "rules", "standing and crafted inputs", "heuristic"
_PARTS = {
    RULES: (
        *("set_up", "legal_actions", "apply_action", "features", "observe"),
        *("chance_weights", "chance_outcomes", "apply_chance"),
    ),
    INPUTS: ("standing", "encode", "input_count"),
    HEURISTIC: ("rate_actions", "mcts", "search"),
}


def game_fingerprints(game: GameDefinition[Any]) -> Fingerprints:
    """A part that is left at its default adds nothing, so a later release may add parts."""
    given = {
        name: {part: getattr(game, part) for part in parts if not _is_default(game, part)}
        for name, parts in _PARTS.items()
    }
    own = {k: x for k, x in fields(game.position).items() if k not in fields(Header)}
    given[RULES] |= {
        "position": {name: (np.dtype(x.kind).name, x.shape) for name, x in sorted(own.items())},
        "actions": game.actions if callable(game.actions) else len(game.actions),
        "outcomes": len(game.chance_names),
    }
    if callable(game.conceal):
        given[RULES]["conceal"] = game.conceal
    module = game.apply_action.__module__
    return {name: fingerprint(parts, module, _without_words) for name, parts in given.items()}


def _is_default(game: GameDefinition[Any], part: str) -> bool:
    return getattr(game, part) is getattr(GameDefinition, part, ...)


def _without_words(value: Any) -> Any:
    return (value.shape, value.high) if isinstance(value, Feature) else value
