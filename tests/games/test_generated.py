import json
import re

import pytest

import pyramid_envs as pe
from tools import game_pages, playthroughs


@pytest.mark.parametrize("name", pe.list_games())
def test_the_tables_on_a_games_page_are_current(name):
    page = (game_pages.PAGES / f"{name}.md").read_text(encoding="utf-8")
    assert [block[2] for block in game_pages.BLOCK.finditer(page)] == list(game_pages.TABLES)
    assert page == game_pages.current_page(name), "run: python -m tools.game_pages"


@pytest.mark.parametrize("title", playthroughs.games())
def test_a_golden_playthrough_is_unchanged(title):
    golden = (playthroughs.FOLDER / f"{title}.txt").read_text(encoding="utf-8")
    game = pe.load(**json.loads(golden.splitlines()[0]))
    moves = re.findall(r"^> (.*?)  #", golden, re.MULTILINE)
    assert list(playthroughs.transcript(game, moves)) == golden.splitlines()
