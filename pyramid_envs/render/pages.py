"""Whole pages of rules, as `pyramid-envs rules` and the browser show them."""

from pyramid_envs.engine.game import Game, canonical_name, load
from pyramid_envs.engine.internals import definition_of
from pyramid_envs.engine.rule_pages import shipped_page, written_rules
from pyramid_envs.games import OURS
from pyramid_envs.render.markdown import TABLES


def game_page(name: str) -> str:
    """A game's rules, options, observation and actions, as Markdown that stands alone."""
    name = canonical_name(name)
    return shipped_page(f"games/{name}.md") if name in OURS else _from_definition(load(name))


def common_page() -> str:
    """The rules that all the games share."""
    return shipped_page("rules.md")


def _from_definition(game: Game) -> str:
    tables = "".join(f"\n## {name.title()}\n\n{table(game)}" for name, table in TABLES.items())
    return written_rules(definition_of(game)) + tables
