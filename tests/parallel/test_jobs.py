import os
import time
from functools import partial

import pytest

from pyramid_envs.parallel import hardware, jobs


def test_a_job_that_always_kills_its_worker_is_given_up(monkeypatch):
    monkeypatch.setattr(jobs, "MAX_ATTEMPTS", 2)
    with pytest.raises(ChildProcessError, match="died each of the 2 times"):
        jobs.run_jobs([partial(os._exit, 1), int], {}.__setitem__, workers=2)


def test_one_jobs_error_is_raised_and_stops_the_others():
    with pytest.raises(ValueError, match="invalid literal"):
        jobs.run_jobs([partial(time.sleep, 10**6), partial(int, "x")], {}.__setitem__, workers=2)


@pytest.mark.parametrize(
    ("line", "files"),
    [
        ("0::/job", {"job/cpu.max": "max 100000", "cpu.max": "50000 100000"}),
        (
            "3:cpu:/job",
            {"cpu/job/cpu.cfs_quota_us": "50000", "cpu/job/cpu.cfs_period_us": "100000"},
        ),
    ],
)
def test_workers_keep_to_a_containers_quota(monkeypatch, tmp_path, line, files):
    for name, text in {"own": line, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(hardware, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(hardware, "_GROUPS", tmp_path)
    ran_in = {}
    jobs.run_jobs([os.getpid] * 2, ran_in.__setitem__)
    assert set(ran_in.values()) == {os.getpid()}


def chatty():
    print("What a job prints does not spoil its answer.")
    return os.getpid()


def test_workers_are_used_again():
    ran_in = {}
    jobs.run_jobs([chatty] * 8, ran_in.__setitem__, workers=2)
    assert len(ran_in) == 8 and len(set(ran_in.values()) - {os.getpid()}) == 2
