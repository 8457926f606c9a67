"""Pages of rules. A wheel holds ours beside this file, and a checkout in docs/."""

import re
from pathlib import Path

from pyramid_envs.engine.game import Game, canonical_name, load
from pyramid_envs.engine.internals import definition_of
from pyramid_envs.games import OURS
from pyramid_envs.render.markdown import TABLES

_HERE = Path(__file__).parent


def game_page(name: str) -> str:
    """A game's rules, options, observation and actions, as Markdown that stands alone."""
    name = canonical_name(name)
    return _page(f"games/{name}.md") if name in OURS else _from_definition(load(name))


def common_page() -> str:
    """The rules that all the games share."""
    return _page("rules.md")


def _from_definition(game: Game) -> str:
    given = definition_of(game)
    credit = f"Designed by {given.designers}.\n\n" if given.designers else ""
    rules = given.summary or "Its definition has no `summary`."
    tables = "".join(f"\n## {name.title()}\n\n{table(game)}" for name, table in TABLES.items())
    return f"# {given.title}\n\n{credit}## Rules\n\n{rules}\n{tables}"


def _page(name: str) -> str:
    folder = _HERE / "docs" if (_HERE / "docs").is_dir() else _HERE.parents[1] / "docs"
    text = (folder / name).read_text(encoding="utf-8")
    text = re.sub(r"(?m)^(!\[.*\)\n\n|<!--.*-->\n)", "", text)  # pictures and comments
    text = re.sub(r"\[([^]]*)\]\(\.\./rules\.md\)", r"\1 (`pyramid-envs rules`)", text)
    return re.sub(r"\[([^]]*)\]\((?!http)[^)\s]*\)", r"\1", text)  # links to other files
