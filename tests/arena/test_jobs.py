import os
import time
from functools import partial

import pytest

from pyramid_envs.arena import jobs


def test_a_job_that_always_kills_its_worker_is_given_up(monkeypatch):
    monkeypatch.setattr(jobs, "MAX_ATTEMPTS", 2)
    with pytest.raises(ChildProcessError, match="died each of the 2 times"):
        jobs.run_jobs([partial(os._exit, 1), int], {}.__setitem__, workers=2)


def test_one_jobs_error_is_raised_and_stops_the_others():
    with pytest.raises(ValueError, match="invalid literal"):
        jobs.run_jobs([partial(time.sleep, 10**6), partial(int, "x")], {}.__setitem__, workers=2)


def test_workers_keep_to_the_cores_that_the_process_may_use(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # counted beside a container's quota
    ran_in = {}
    jobs.run_jobs([os.getpid] * 2, ran_in.__setitem__)
    assert set(ran_in.values()) == {os.getpid()}


HOARD = []


def grow():
    HOARD.append(b"x" * 10**7)
    time.sleep(0.6)  # loky looks once a second
    return os.getpid()


def test_a_worker_that_grows_is_not_replaced(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_MEMORY_LEAK_SIZE", "1e6")
    ran_in = {}
    jobs.run_jobs([grow] * 8, ran_in.__setitem__, workers=2)
    assert len(set(ran_in.values())) <= 2
