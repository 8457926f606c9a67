"""Fill the tables of docs/games/ from the code: `python -m tools.game_pages`."""

import re
from pathlib import Path

import pyramid_envs as pe
from pyramid_envs.io.files import write_file
from pyramid_envs.render.markdown import TABLES

PAGES = Path(__file__).parents[1] / "docs" / "games"
BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def current_page(name: str) -> str:
    page = (PAGES / f"{name}.md").read_text(encoding="utf-8")
    return BLOCK.sub(lambda block: block[1] + TABLES[block[2]](pe.load(name)) + block[3], page)


if __name__ == "__main__":
    for game_name in pe.list_games():
        write_file(PAGES / f"{game_name}.md", current_page(game_name))
