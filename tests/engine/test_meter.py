"""What counts as a step."""

import subprocess
import sys

import gymnasium
import numpy as np
import pytest

import pyramid_envs as pe
from pyramid_envs.engine.meter import METER, Count


def counted(work, what=Count.STEPS):
    with METER.turned(True):
        before = METER.read()[what]
        work()
        return METER.read()[what] - before


def rolled():
    state = pe.load("freeze_tag").new_state()
    state.play("roll s")
    return state


@pytest.mark.parametrize("threads", [1, 2])
def test_each_decision_in_a_batch_is_a_step(threads):
    batch = pe.batch_env("freeze_tag", 200, threads=threads)
    assert counted(batch.reset) == 0
    assert counted(lambda: [batch.step(batch.random_actions()) for _ in range(5)]) == 1000


def test_the_opponents_decisions_count_and_forced_ones_too():
    env = gymnasium.make("pyramid/snowman-v1", opponents="random", skip_forced=True).unwrapped

    def play():
        env.reset(seed=0)
        while not any(env.step(int(np.argmax(env.action_masks())))[2:4]):
            pass

    assert counted(play) == sum(name.startswith("move") for name in env.game_state.history)


def test_a_state_counts_its_decisions_and_not_its_history_or_picture():
    state = rolled()
    assert counted(lambda: state.copy().apply(state.legal_actions()[0])) == 1
    assert counted(lambda: (state.play("b1-b2"), state.play("roll m"))) == 1
    assert counted(lambda: (state.history, state._repr_svg_(), state.copy().history)) == 0


def test_every_branch_counts():
    deciding, rolling = pe.Positions([rolled()]), pe.Positions([rolled().game.new_state()])
    assert (counted(deciding.children), counted(rolling.children)) == (4, 6)
    assert counted(lambda: pe.Search("freeze_tag", "heuristic", 0).run(deciding)) == 4
    assert counted(lambda: pe.Search("freeze_tag", "heuristic", 20).run(deciding)) > 40
    assert counted(deciding.children, Count.BRANCHING) == 1


def test_nothing_counts_while_it_is_off():
    def paused():
        with METER.turned(False):
            pe.random_playouts("freeze_tag", 1)

    assert counted(paused) == 0
    assert counted(lambda: pe.random_playouts("freeze_tag", 3, 0)) == (
        pe.random_playouts("freeze_tag", 3, 0).decisions
    )


def test_a_child_process_counts():
    code = "import pyramid_envs as pe; pe.random_playouts('freeze_tag', 3, 0)"
    steps = counted(lambda: subprocess.run([sys.executable, "-c", code], check=True))
    assert steps == pe.random_playouts("freeze_tag", 3, 0).decisions
