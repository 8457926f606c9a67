"""Compiled code on disk: shared, never stale, and never trusted when it is damaged."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pyramid_envs as pe
from pyramid_envs.io.files import cache_folder

# Plays, and then tells how many functions it had to compile.
PLAYOUT = """
import pyramid_envs as pe
from pyramid_envs.jit import cache as compile_cache
stored, store = [], compile_cache._store
compile_cache._store = lambda path, code: stored.append(path) or store(path, code)
print(pe.random_playouts("freeze_tag", 3, 0).moves, len(stored))
"""


class Install:
    """A copy of the package, with a cache of its own."""

    def __init__(self, folder):
        self.package, self.cache = folder / "pyramid_envs", folder / "cache"

    def start(self, code=PLAYOUT, **variables):
        variables |= {"PYRAMID_ENVS_CACHE": str(self.cache), "PYTHONDONTWRITEBYTECODE": "1"}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        place = {"cwd": self.package.parent, "env": os.environ | variables}
        return subprocess.Popen([sys.executable, "-c", code], **pipes, **place)

    def play(self, **variables):
        return finish(self.start(**variables))[:2]

    def edit(self, name, old, new):
        text = (self.package / name).read_text()
        assert old in text
        (self.package / name).write_text(text.replace(old, new))


def finish(process):
    out, said = process.communicate(timeout=600)
    assert process.returncode == 0, said
    moves, compiled = map(int, out.split())
    return moves, compiled, said


@pytest.fixture(scope="module")
def moves():
    return pe.random_playouts("freeze_tag", 3, 0).moves


@pytest.fixture(scope="module")
def first_start(tmp_path_factory):
    """An install, and what each of three processes that started in it together had to say."""
    install = Install(tmp_path_factory.mktemp("install"))
    ignore = shutil.ignore_patterns("__pycache__", "*.safetensors")
    shutil.copytree(Path(pe.__file__).parent, install.package, ignore=ignore)
    files = sorted(install.package.rglob("*"))
    outcomes = [finish(process) for process in [install.start() for _ in range(3)]]
    assert sorted(install.package.rglob("*")) == files
    return install, outcomes


@pytest.fixture
def warm(first_start, tmp_path):
    return Install(shutil.copytree(first_start[0].package.parent, tmp_path / "copy"))


def test_processes_that_start_together_compile_each_function_once(first_start, moves):
    install, outcomes = first_start
    played, compiled, said = zip(*outcomes, strict=True)
    assert set(played) == {moves}
    assert sum(compiled) == len(list(install.cache.glob("compiled/*.code"))) > 0
    assert "compiling Freeze Tag" in "".join(said)


def test_a_change_to_code_that_is_never_compiled_keeps_the_cache(warm, moves):
    warm.edit("games/freeze_tag/rules.py", "    s.top[:] =", "    assert options\n    s.top[:] =")
    warm.edit("engine/game.py", "\nclass Game:", "\nUNUSED = 1\n\nclass Game:")
    assert finish(warm.start()) == (moves, 0, "")


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(("kit/seats.py", "    seat += steps\n", "    seat += 0\n"), id="a rule"),
        pytest.param(("games/freeze_tag/rules.py", "in FACES]", "in FACES[::-1]]"), id="a table"),
    ],
)
def test_a_change_to_what_a_function_reaches_compiles_it_again(warm, moves, change):
    kept = len(list(warm.cache.glob("compiled/*.code")))
    warm.edit(*change)
    played, compiled = warm.play()
    assert played != moves
    assert 0 < compiled < kept


def test_damaged_files_are_compiled_again(warm, moves):
    damages = [
        lambda whole: b"",
        lambda whole: whole[: len(whole) // 2],
        lambda whole: whole[:-999] + bytes([whole[-999] ^ 1]) + whole[-998:],
        lambda whole: whole[::-1],
    ]
    files = sorted(warm.cache.glob("compiled/*.code"), key=lambda file: file.stat().st_size)
    files[-1].with_name(".0123.draft.code").write_bytes(b"what a killed writer left")
    for file, damage in zip(files, damages, strict=False):
        file.write_bytes(damage(file.read_bytes()))
    assert warm.play() == (moves, len(damages))
    assert warm.play() == (moves, 0)


def test_a_failed_write_names_the_file_and_costs_only_the_copy(warm, moves):
    file = min(warm.cache.glob("compiled/*.code"), key=lambda file: file.stat().st_size)
    file.unlink()
    file.mkdir()
    played, _, said = finish(warm.start())
    assert played == moves
    assert f"will not be kept: cannot write {file}" in said


def test_numbas_settings_that_leave_the_code_alone_keep_the_cache(warm, moves, tmp_path):
    settings = {"DISABLE_JIT": "1", "NUM_THREADS": "1", "CACHE_DIR": str(tmp_path)}
    assert warm.play(**{f"NUMBA_{name}": value for name, value in settings.items()}) == (moves, 0)


@pytest.mark.parametrize(
    "settings",
    [
        "DISABLE_JIT=1 OPT=0",
        pytest.param("CPU_NAME=generic LOOP_VECTORIZE=0 ENABLE_AVX=0", marks=pytest.mark.full),
        pytest.param("DEBUGINFO=1 EXTEND_VARIABLE_LIFETIMES=1", marks=pytest.mark.full),
        pytest.param("OPT=max SLP_VECTORIZE=1 BOUNDSCHECK=1", marks=pytest.mark.full),
        pytest.param("DEVELOPER_MODE=1 ENABLE_PROFILING=1 NRT_STATS=1", marks=pytest.mark.full),
    ],
)
def test_numbas_other_settings_compile_anew_and_change_no_result(warm, moves, settings):
    played, compiled = warm.play(**dict(f"NUMBA_{each}".split("=") for each in settings.split()))
    assert (played, compiled > 0) == (moves, True)


def test_a_warm_cache_on_a_read_only_disk_is_read(warm, moves, tmp_path):
    # Root may write anywhere, so the disk is played by `os.access`.
    read_only = f"import os\nos.access = lambda path, _: str(path) != {str(warm.cache)!r}\n"
    elsewhere = {"XDG_CACHE_HOME": str(tmp_path / "usual")}
    assert finish(warm.start(read_only + PLAYOUT, **elsewhere)) == (moves, 0, "")


def test_an_unusable_cache_folder_is_passed_over(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("PYRAMID_ENVS_CACHE", str(tmp_path / "file" / "cache"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "usual"))
    assert cache_folder.__wrapped__() == tmp_path / "usual" / "pyramid-envs"


ENDING_TWICE = """
import gc, dataclasses, runpy
import pyramid_envs as pe
from pyramid_envs.kit import win
from pyramid_envs.jit import cache as compile_cache
store = compile_cache._store
compile_cache._store = lambda *given: (gc.collect(), store(*given))[1]
runpy.run_path({pig!r})
def end_twice(s, action):
    win(s, 0)
    win(s, 1)
pig = pe.load("pig")._registration.definition
pe.register("twice", dataclasses.replace(pig, apply_action=end_twice))
pe.random_playouts("twice", 1, 0)
"""


def test_a_rules_error_is_told_by_code_from_the_cache_too(tmp_path):
    pig = Path(__file__).parents[2] / "examples/games/pig.py"
    (script := tmp_path / "twice.py").write_text(ENDING_TWICE.format(pig=str(pig)))
    for _ in range(2):
        done = subprocess.run([sys.executable, script], capture_output=True, text=True)
        assert "the game has already ended" in done.stderr.splitlines()[-2]
