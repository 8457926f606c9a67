"""The docs' code runs, their links lead somewhere, and the API reference is the public surface."""

import doctest
import inspect
import pkgutil
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO

import pyramid_envs as pe
import pyramid_training
from pyramid_envs import kit
from tests.own_games.conftest import succeeding

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *sorted((ROOT / "docs").rglob("*.md"))]
REFERENCE = "".join(page.read_text("utf-8") for page in (ROOT / "docs" / "api").iterdir())
DOCUMENTED = re.findall(r"^::: (\S+)", REFERENCE, re.MULTILINE)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def run_python_of(page):
    assert blocks(page, "python")
    Path("page.py").write_text("\n".join(blocks(page, "python")))
    runpy.run_path("page.py")


@pytest.mark.parametrize(
    "page",
    [
        "docs/environments.md",
        "docs/evaluation.md",
        "docs/bring-your-own.md",
        "docs/bots.md",
        "docs/language-models.md",
        pytest.param("docs/benchmark.md", marks=pytest.mark.full),
        "docs/sb3.md",
        "docs/value-learning.md",
    ],
)
def test_the_code_on_a_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_python_of(page)


@pytest.mark.parametrize("page", ["README.md", "docs/first-agent.md"])
def test_a_newcomers_page_trains_and_evaluates(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("first.yaml").write_text(blocks(page, "yaml")[0].replace("1e6", "2e4"))
    lines = [shlex.split(line, comments=True) for line in "".join(blocks(page, "sh")).splitlines()]
    ours = (["train", "first.yaml"], ["eval", "runs/first"])
    said = [succeeding(monkeypatch, capsys, *line[1:]) for line in lines if line[1:3] in ours]
    assert re.search(r"heuristic +[\d.]+%", said[-1])
    run_python_of(page)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor.startswith("pyramid_"):
            assert f"::: {anchor}\n" in target.read_text("utf-8")
        elif anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@pytest.mark.parametrize("package", [pe, pyramid_training])
def test_the_reference_lists_exactly_the_public_names(package):
    listed = {name for name in DOCUMENTED if name.rpartition(".")[0] == package.__name__}
    assert listed == {f"{package.__name__}.{name}" for name in package.__all__}


@pytest.mark.parametrize("name", DOCUMENTED)
def test_a_public_docstring_names_every_argument(name):
    found = pkgutil.resolve_name(name)
    functions = [found] if inspect.isfunction(found) else []
    if found in (pe.Game, pe.State, pe.Positions):
        members = inspect.getmembers(found, inspect.isroutine)
        functions = [member for key, member in members if not key.startswith("_")]
    assert inspect.getdoc(found)
    assert "\nExample:" not in inspect.getdoc(found), "the site shows code only under `Examples:`"
    for function in functions:
        text = inspect.getdoc(function)
        for argument in inspect.signature(function).parameters.keys() - {"self"}:
            assert re.search(rf"^ +\**{argument}:|`{argument}`", text, re.MULTILINE), function


@pytest.mark.full
def test_the_examples_in_the_reference_run_and_give_what_they_show(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {name: getattr(pyramid_training, name) for name in pyramid_training.__all__}
    names |= vars(kit) | {"pe": pe, "np": np, "gymnasium": gymnasium, "MaskablePPO": MaskablePPO}
    runner = doctest.DebugRunner()
    for name in sorted(DOCUMENTED, key=lambda name: name.endswith(".resume")):
        env = pyramid_training.make_vec_env("freeze_tag", 64)
        names["model"] = pyramid_training.FastMaskablePPO("MlpPolicy", env, n_steps=32, n_epochs=1)
        for test in doctest.DocTestFinder().find(pkgutil.resolve_name(name), name, globs=names):
            for example in (each for each in test.examples if not each.want):
                example.want, example.options = "...", {doctest.ELLIPSIS: True}
            runner.run(test)
    assert runner.tries > 50


@pytest.mark.full
def test_the_site_builds_without_a_warning(tmp_path):
    command = [sys.executable, "-m", "mkdocs", "build", "--site-dir", tmp_path]
    subprocess.run(command, cwd=ROOT, check=True)
    assert "pyramid_envs.evaluate" in (tmp_path / "search" / "search_index.json").read_text("utf-8")
