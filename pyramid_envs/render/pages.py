"""The manual's pages of rules. A wheel holds them beside this file, and a checkout in docs/."""

import re
from pathlib import Path

from pyramid_envs.engine.game import canonical_name

_HERE = Path(__file__).parent


def game_page(name: str) -> str:
    """A game's rules, options, observation and actions, as Markdown that stands alone."""
    return _page(f"games/{canonical_name(name)}.md")


def common_page() -> str:
    """The rules that all the games share."""
    return _page("rules.md")


def _page(name: str) -> str:
    folder = _HERE / "docs" if (_HERE / "docs").is_dir() else _HERE.parents[1] / "docs"
    text = (folder / name).read_text(encoding="utf-8")
    text = re.sub(r"(?m)^(!\[.*\)\n\n|<!--.*-->\n)", "", text)  # pictures and comments
    text = re.sub(r"\[([^]]*)\]\(\.\./rules\.md\)", r"\1 (`pyramid-envs rules`)", text)
    return re.sub(r"\[([^]]*)\]\((?!http)[^)\s]*\)", r"\1", text)  # links to other files
