"""The package, installed in a clean environment and used from another folder."""

import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

import pyramid_envs as pe

ROOT = Path(__file__).parents[1]
PINNED = ["--constraint", ROOT / "constraints.txt"]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
SHORT_RUN = ["--set", "total_timesteps=2e4", "--set", "evaluation.games=20", "--out", "run"]
EVERY_ENV = """
import importlib.util, gymnasium, pyramid_envs as pe
from gymnasium.utils.env_checker import check_env
assert importlib.util.find_spec("torch") is None and "site-packages" in pe.__file__
check_env(gymnasium.make("pyramid/freeze_tag-v0"))
gymnasium.make_vec("pyramid/freeze_tag-v0", 4).reset()
batch = pe.batch_env("freeze_tag", 4)
batch.reset()
batch.step(batch.random_actions())
assert pe.evaluate("mcts:20", "freeze_tag", against="random", games=4).wins == 4
"""
COUNTING = """
from pyramid_envs.jit import cache
def store(path, code, store=cache._store):
    print("compiling", path.name)
    return store(path, code)
def key_of(function, kinds, key_of=cache.key_of):
    return key_of(function, kinds) or print("compiling without a key", function)
cache._store, cache.key_of = store, key_of
"""
OWN_GAME = """
import sys
sys.path.append(sys.argv[1])
import cant_stop
pe.check_game("cant_stop", 3)
"""


def run(*command, cwd, succeeds=True):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert (result.returncode == 0) == succeeds, result.stdout + result.stderr
    return result.stdout + result.stderr


def install(folder, *arguments, python=sys.executable):
    """A new environment's bin folder."""
    run(python, "-m", "venv", "env", cwd=folder)
    run(folder / "env/bin/python", "-m", "pip", "install", "--no-compile", *arguments, cwd=folder)
    return folder / "env/bin"


def lower_bounds(*extras):
    named = [item for extra in extras for item in PROJECT["optional-dependencies"][extra]]
    return [item.replace(">=", "==") for item in PROJECT["dependencies"] + named]


def check_pretrained(tools, folder):
    command = [
        "eval",
        "pretrained",
        "--game",
        "martianopoly",
        "--against",
        "random",
        "--games",
        "200",
    ]
    output = run(tools / "pyramid-envs", *command, cwd=folder)
    assert float(re.search(r"([\d.]+)%", output.split("random", 1)[1])[1]) > 70


def check_training(tools, folder):
    run(tools / "pyramid-envs", "train", "freeze_tag", *SHORT_RUN, cwd=folder)
    assert "heuristic" in run(tools / "pyramid-envs", "eval", "run", "--games", "20", cwd=folder)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT, cwd=folder)  # by way of the sdist
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_everything_and_its_base_install_works(wheel, tmp_path):
    names = set(zipfile.ZipFile(wheel).namelist())
    tops = {name.split("/")[0] for name in names if ".dist-info" not in name}
    assert tops == {"pyramid_envs", "pyramid_training"}
    assert {f"{top}/py.typed" for top in tops} <= names
    assert {f"pyramid_training/configs/{c.name}" for c in (ROOT / "configs").iterdir()} <= names

    tools = install(tmp_path, wheel, *PINNED)
    listed = run(tools / "pyramid-envs", "list", cwd=tmp_path)
    assert all(name in listed for name in pe.list_games())
    assert "## Observation" in run(tools / "pyramid-envs", "rules", "snowman", cwd=tmp_path)
    check_pretrained(tools, tmp_path)
    refusal = run(tools / "pyramid-envs", "train", "freeze_tag", cwd=tmp_path, succeeds=False)
    assert refusal.count("\n") == 1
    assert ".[train]" in refusal


@pytest.mark.full
def test_a_git_url_installs_and_trains(tmp_path):
    tools = install(tmp_path, f"pyramid-envs[train] @ git+file://localhost{ROOT}", *PINNED)
    check_training(tools, tmp_path)
    check_pretrained(tools, tmp_path)


@pytest.mark.full
def test_the_wheel_trains_and_draws_at_the_lower_bounds(wheel, tmp_path):
    tools = install(tmp_path, f"{wheel}[train,render]", *lower_bounds("train", "render"))
    check_training(tools, tmp_path)
    check_pretrained(tools, tmp_path)
    pe.load("freeze_tag").new_state().save(tmp_path / "game.json")
    run(tools / "pyramid-envs", "replay", "game.json", "--out", "game.png", cwd=tmp_path)
    assert (tmp_path / "game.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.full
@pytest.mark.parametrize("version", ["3.11", "3.12", "3.13", "3.14"])
def test_the_base_install_works_without_torch(wheel, tmp_path, monkeypatch, version):
    python = shutil.which(f"python{version}")
    assert python, f"python{version} is not on the path"
    monkeypatch.delenv("PYTHONPATH", raising=False)
    tools = install(tmp_path, wheel, python=python)
    monkeypatch.setenv("PYRAMID_ENVS_CACHE", str(tmp_path / "cache"))
    program = tools / "python", "-c", COUNTING + EVERY_ENV + OWN_GAME, ROOT / "examples/games"
    first, second = (run(*program, cwd=tmp_path).count("compiling") for _ in range(2))
    assert first > 0 and second == 0
    assert "pretrained" in run(
        *(tools / "pyramid-envs", "eval", "pretrained", "--game", "freeze_tag", "--games", "20"),
        cwd=tmp_path,
    )


def test_one_module_imports_from_inside_numba():
    sources = [*ROOT.glob("pyramid_envs/**/*.py"), *ROOT.glob("training/**/*.py")]
    inner = re.compile(r"^\s*(from|import) numba\.(?!extending)", re.MULTILINE)
    found = [file.name for file in sources if inner.search(file.read_text("utf-8"))]
    assert found == ["numba_internals.py"]
