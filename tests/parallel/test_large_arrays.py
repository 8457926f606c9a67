"""Large results reuse memory, but never while anyone can still see it."""

import numpy as np
import pytest

import pyramid_envs as pe
from pyramid_envs.parallel import large_arrays
from pyramid_envs.parallel.large_arrays import LARGE, reused_empty


@pytest.fixture(autouse=True)
def idle(monkeypatch):
    monkeypatch.setattr(large_arrays, "_idle", {})
    return large_arrays._idle


def test_a_block_serves_the_next_array_of_about_its_size():
    address = reused_empty((LARGE + 800,), np.int8).ctypes.data
    again = reused_empty((LARGE // 8 + 1, 2), np.float32)
    assert again.ctypes.data == address
    assert again.shape == (LARGE // 8 + 1, 2) and again.dtype == np.float32


def test_a_size_may_be_one_of_numpys_integers():
    assert reused_empty((np.int64(LARGE), 2), np.int8).shape == (LARGE, 2)


@pytest.mark.parametrize("hold", [lambda a: a, lambda a: a[5:9, ::2].T, memoryview])
@pytest.mark.parametrize("dtype", [np.int8, np.float32])
def test_an_observation_stays_yours_while_you_hold_any_view_of_it(hold, dtype):
    game = pe.load("freeze_tag")
    many = pe.Positions([game.new_state()])[[0] * (LARGE // game.observation_size + 1)]
    held = hold(many.observation(dtype=dtype))
    np.asarray(held)[:] = 7
    assert many.observation(dtype=dtype).max() == 1
    assert (np.asarray(held) == 7).all()


def test_only_the_newest_blocks_that_fit_are_kept(idle, monkeypatch):
    monkeypatch.setattr(large_arrays, "MOST_IDLE", 5 * LARGE)
    for size in (1, 2, 3, 6):
        reused_empty((size, LARGE), np.int8)
    assert [block.size // LARGE for block in idle.values()] == [2, 3]


def test_a_dropped_data_set_leaves_few_blocks(idle):
    [reused_empty((LARGE,), np.int8) for _ in range(3 * large_arrays.MOST_BLOCKS)]
    assert len(idle) == large_arrays.MOST_BLOCKS
