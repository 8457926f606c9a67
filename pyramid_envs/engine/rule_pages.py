"""A game's rules in words. A wheel holds our pages inside the package, and a checkout in docs/."""

import json
import re
from pathlib import Path
from typing import Any

from pyramid_envs.games import OURS
from pyramid_envs.kit.definition import GameDefinition, Options

_PACKAGE = Path(__file__).parents[1]


def shipped_page(name: str) -> str:
    """As Markdown that stands alone."""
    folder = _PACKAGE / "docs" if (_PACKAGE / "docs").is_dir() else _PACKAGE.parent / "docs"
    text = (folder / name).read_text(encoding="utf-8")
    text = re.sub(r"(?m)^(!\[.*\)\n\n|<!--.*-->\n)", "", text)  # pictures and comments
    text = re.sub(r"\[([^]]*)\]\(\.\./rules\.md\)", r"\1 (`pyramid-envs rules`)", text)
    return re.sub(r"\[([^]]*)\]\((?!http)[^)\s]*\)", r"\1", text)  # links to other files


def written_rules(game: GameDefinition[Any]) -> str:
    """The start of the page of a user's game."""
    credit = f"Designed by {game.designers}.\n\n" if game.designers else ""
    rules = game.summary or "Its definition has no `summary`."
    return f"# {game.title}\n\n{credit}## Rules\n\n{rules}\n"


def players_rules(name: str, game: GameDefinition[Any], options: Options) -> str:
    """What a player needs: nothing of the observation, the actions' numbers or how bots play."""
    if name in OURS:
        page = shipped_page(f"games/{name}.md").partition("\n## Observation\n")[0]
    else:
        moves = [
            f"- `{x.example}`: {x.meaning}\n" for x in game.action_groups(options) if x.meaning
        ]
        page = written_rules(game) + f"\n## Moves\n\n{''.join(moves)}" * bool(moves)
    chosen = (
        f"- `{x.name}` is `{json.dumps(options[x.name])}`."
        + f" {x.meaning}" * (name not in OURS)  # whose pages explain them
        for x in game.options
    )
    return f"{page}\n## The options in this game\n\n" + "\n".join(chosen) + "\n"
