"""The docs' code runs, their links lead somewhere, and the API reference is the public surface."""

import inspect
import re
import runpy
from pathlib import Path

import pytest

import pyramid_envs as pe
import pyramid_training

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *sorted((ROOT / "docs").rglob("*.md"))]
API = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/environments.md",
        "docs/evaluation.md",
        "docs/bring-your-own.md",
        "docs/bots.md",
        "docs/sb3.md",
        "docs/value-learning.md",
    ],
)
def test_the_code_on_a_page_runs(page, tmp_path, monkeypatch):
    blocks = re.findall(
        r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL
    )
    assert blocks
    monkeypatch.chdir(tmp_path)
    Path("page.py").write_text("\n".join(blocks))
    runpy.run_path("page.py")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@pytest.mark.parametrize(
    ("prefix", "package"), [("pe", pe), ("pyramid_training", pyramid_training)]
)
def test_the_reference_lists_exactly_the_public_names_and_their_arguments(prefix, package):
    assert set(re.findall(rf"`{prefix}\.(\w+)", API)) == set(package.__all__)
    for name, arguments in re.findall(rf"^\| `{prefix}\.(\w+)\((.*?)\)` ", API, re.MULTILINE):
        documented = re.findall(r"(?:^|, )\**(\w+)", arguments)
        assert documented == list(inspect.signature(getattr(package, name)).parameters)


def test_the_reference_lists_every_public_member_of_game_state_and_positions():
    game = pe.load("freeze_tag")
    for member in (*dir(game), *dir(game.new_state()), *dir(pe.Positions)):
        assert member.startswith("_") or re.search(rf"`{member}[`(]", API), member
