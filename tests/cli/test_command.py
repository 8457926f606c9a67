"""The command as a whole: its rules pages, Ctrl-C, and the machine that it runs on."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import pyramid_envs as pe
from pyramid_envs.io.console import shell_command
from pyramid_envs.parallel import hardware

CTRL_C = "os.kill(os.getpid(), signal.SIGINT); time.sleep(60)"
ON_IMPORT = """
def press(event, details):
    if event == "import" and details[0] == "{}":
        {}
sys.addaudithook(press)
"""


@pytest.mark.parametrize("name", pe.list_games())
def test_rules_prints_a_games_page_without_what_only_a_browser_shows(cli, name):
    page, error = cli("rules", name.replace("_", " ").title())
    assert error is None
    assert all(f"\n## {part}\n" in page for part in ("Rules", "Observation", "Actions"))
    assert f"{pe.load(name).observation_size} entries" in page
    assert "<!--" not in page and "](../" not in page


def test_rules_without_a_game_prints_those_in_common_and_a_slip_gets_the_nearest(cli):
    assert cli("rules")[0].startswith("# Rules common to all games")
    assert "did you mean 'snowman'" in cli("rules", "snoman")[1]


def test_ctrl_c_is_quiet(tmp_path):
    pressing = ON_IMPORT.format("rich.markdown", CTRL_C)
    prelude = "import atexit, os, signal, sys, time\nsignal.signal(2, signal.default_int_handler)"
    (tmp_path / "sitecustomize.py").write_text(f"{prelude}\n{pressing}")
    variables = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    command = [sys.executable, "-m", "pyramid_envs", "rules"]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (130, "")


@pytest.mark.parametrize(
    ("system", "path", "quoted"),
    [
        ("win32", r"runs\first", r"runs\first"),
        ("win32", r"C:\Jo's runs\R&D", '"C:\\Jo\'s runs\\R&D"'),
        ("linux", "my runs/$1", "'my runs/$1'"),
    ],
)
def test_a_printed_command_is_quoted_for_this_systems_shell(monkeypatch, system, path, quoted):
    monkeypatch.setattr(sys, "platform", system)
    assert shell_command("train", "--resume", path) == f"train --resume {quoted}"


@pytest.mark.parametrize(
    ("own", "file"),
    [
        ("0::/", "memory.max"),
        ("0::/job/step", "job/memory.max"),
        ("5:cpu:/docker/1\n4:memory:/docker/1", "memory/memory.limit_in_bytes"),
    ],
)
def test_the_memory_check_knows_a_containers_limit(tmp_path, monkeypatch, own, file):
    for name, text in {"own": own, "job/step/memory.max": "max", file: f"{2**29}\n"}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(hardware, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(hardware, "_GROUPS", tmp_path)
    monkeypatch.setattr(hardware, "total_memory", hardware.total_memory.__wrapped__)
    hardware.check_memory("a batch", 2**29)
    with pytest.raises(ValueError, match=r"container has 0\.5 GiB"):
        hardware.check_memory("a batch", 2**29 + 1)


def test_the_version_is_that_of_the_package():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    printed = subprocess.check_output(
        [sys.executable, "-m", "pyramid_envs", "--version"], text=True
    )
    assert printed == f"pyramid-envs {project['version']}\n"
