"""Work from a script as people write them: with globals, late threads and forks."""

import subprocess
import sys

import pytest

TAUGHT_LATE = """
import pyramid_envs as pe
import helper

learnt = {}

class Mine:
    def act_batch(self, positions):
        return learnt["bot"].act_batch(positions) if learnt else helper.first(positions)

class ThroughAModule:
    def act_batch(self, positions):
        return helper.BOTS[0].act_batch(positions) if helper.BOTS else helper.first(positions)

learnt["bot"] = pe.make_bot("expert:0", "freeze_tag")
helper.BOTS.append(learnt["bot"])
for bot in (Mine(), ThroughAModule(), helper.Theirs()):
    print(*(pe.evaluate(bot, "freeze_tag", "random", 520, workers=n).wins for n in (1, 2)))
"""
HELPER = """
BOTS = []

def first(positions):
    return positions.action_mask().argmax(axis=1)

class Theirs:
    def act_batch(self, positions):
        return BOTS[0].act_batch(positions) if BOTS else first(positions)
"""
LATE_THREAD = """
import threading
import pyramid_envs as pe

def work():
    threading.main_thread().join()
    batch = pe.batch_env("freeze_tag", 256, seed=0, threads=2)
    batch.reset()
    print(len(batch.step(batch.random_actions()).done))
    print(*(pe.evaluate("random", "freeze_tag", "random", 520, workers=n).games for n in (1, 2)))

threading.Thread(target=work).start()
"""
FORK_WHILE_COMPILING = """
import os, signal, threading, time
import pyramid_envs as pe
from pyramid_envs.engine import compiled_game
from pyramid_envs.jit.numba_internals import LOCK

address_of, begun, parent = compiled_game.address_of, threading.Event(), os.getpid()

def slowly(*arguments):
    with LOCK:
        if os.getpid() == parent and not begun.is_set():
            begun.set()
            time.sleep(0.5)
    time.sleep(0.5 * (os.getpid() == parent))
    return address_of(*arguments)

compiled_game.address_of = slowly
threading.Thread(target=pe.random_playouts, args=("freeze_tag", 1)).start()
begun.wait()
if (child := os.fork()) == 0:
    signal.alarm(100)
    os._exit(len(pe.random_playouts("freeze_tag", 3).returns))
print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""
FORK_AFTER_LEARNING = """
import os, signal, torch
from pyramid_training import TD

class Wide(torch.nn.Linear):
    def __init__(self, game):
        super().__init__(game.observation_size, game.num_players)

def learn():
    return TD(Wide, "freeze_tag", num_envs=512, n_steps=1, threads=2).learn(1).num_timesteps

learn()
if (child := os.fork()) == 0:
    signal.alarm(100)
    os._exit(learn() // 128)
print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""


def output_of(script, folder):
    (folder / "script.py").write_text(script)
    (folder / "helper.py").write_text(HELPER)
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=folder, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    return done.stdout.split()


def test_workers_play_a_bot_as_it_is_now_and_the_script_needs_no_guard(tmp_path):
    wins = output_of(TAUGHT_LATE, tmp_path)
    assert len(wins) == 6 and min(map(int, wins)) > 500
    assert wins[::2] == wins[1::2]


def test_a_thread_that_outlives_the_main_one_works_and_ends(tmp_path):
    assert output_of(LATE_THREAD, tmp_path) == ["256", "520", "520"]


@pytest.mark.parametrize(
    ("script", "status"),
    [(FORK_WHILE_COMPILING, "3"), (FORK_AFTER_LEARNING, "4")],
    ids=["compiling", "learning"],
)
def test_a_forked_child_works(script, status, tmp_path):
    assert output_of(script, tmp_path) == [status]
