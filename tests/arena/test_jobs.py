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
