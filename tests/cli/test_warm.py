"""After `warm`, nothing is left to compile."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from pyramid_envs.cli import warm
from tests.bounds.test_bounds_checked import TESTS

ROOT = Path(__file__).parents[2]

# Warms, and then lists the compiled loops that it never reached.
UNREACHED = """
import importlib, pathlib, re, runpy, tempfile
from pyramid_envs.cli.warm import warm_command
from pyramid_envs.jit import cache as compile_cache
key_of = compile_cache.key_of
compile_cache.key_of = lambda f, kinds: key_of(f, kinds) or print(f.__name__, "MISSED the cache")
source = pathlib.Path("examples/games/leduc.py").read_text("utf-8")
source = source.replace("conceal=conceal", "conceal=conceal, standing=lambda s, seat: 0.0")
file = pathlib.Path(tempfile.mkdtemp(), "leduc.py")
file.write_text(source)
runpy.run_path(str(file))  # some loops serve only users' games
warm_command(["snowman", "leduc"], workers=1)
for top in (pathlib.Path("."), pathlib.Path("training")):
    for file in top.glob("pyramid_*/**/*.py"):
        for name in re.findall(r"^@entry\\ndef (\\w+)", file.read_text("utf-8"), re.MULTILINE):
            module = importlib.import_module(".".join(file.relative_to(top).with_suffix("").parts))
            print(name, "reached" if getattr(module, name).signatures else "MISSED")
"""


def python(*words, **variables):
    place = {"cwd": ROOT, "env": os.environ | variables}
    done = subprocess.run([sys.executable, *words], **place, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def test_every_compiled_loop_is_reached_and_can_be_cached():
    loops = python("-c", UNREACHED).splitlines()
    assert len(loops) > 30
    assert [loop for loop in loops if "MISSED" in loop] == []


def test_every_game_is_warmed_to_the_end(cli):
    shown, error = cli("warm", "freeze_tag", "snowball_fight", "martianopoly", "--workers", 1)
    assert error is None
    assert "freeze_tag, snowball_fight, martianopoly" in shown


@pytest.mark.full
def test_nothing_compiles_afterwards(tmp_path):
    python("-m", "pyramid_envs", "warm", PYRAMID_ENVS_CACHE=str(tmp_path))
    compiled = set(tmp_path.glob("compiled/*.code"))
    uses = [f"tests/{test}" for test in TESTS if "overruns" not in test]
    python("-m", "pytest", "-q", *uses, PYRAMID_ENVS_CACHE=str(tmp_path))
    assert set(tmp_path.glob("compiled/*.code")) == compiled


def test_a_mistake_gets_a_message(cli, monkeypatch):
    assert "did you mean 'snowman'" in cli("warm", "snoman")[1]
    monkeypatch.setattr(warm, "cache_folder", lambda: None)
    assert "set PYRAMID_ENVS_CACHE" in cli("warm")[1]
