"""Independent jobs, run in this process, in local processes, or on a Ray cluster."""

from collections import Counter, deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import closing
from typing import Any, TypeAlias, TypeVar

from pyramid_envs.io.checks import whole_number
from pyramid_envs.io.console import progress_bar
from pyramid_envs.parallel.cluster import Cluster
from pyramid_envs.parallel.hardware import cpu_count
from pyramid_envs.parallel.processes import ProcessPool
from pyramid_envs.parallel.registrations import for_a_worker

Result = TypeVar("Result")
Job: TypeAlias = Callable[[], Result]

MAX_WORKERS = 1024
MAX_ATTEMPTS = 4


def run_jobs(
    jobs: Sequence[Job[Result]],
    keep: Callable[[int, Result], None],
    *,
    workers: int | None = None,
    ray: str | None = None,
    cores_each: int = 1,
    title: str | None = None,
) -> None:
    """Run the jobs, `workers` at a time, and hand each one's index and result to `keep`.

    By default they fill this machine, or the cluster at the address `ray`. A job whose worker dies
    is run again. An error, or Ctrl-C, stops the others. `title` asks for a progress bar.
    """
    if workers is not None:
        whole_number("workers", workers, 1, MAX_WORKERS)
    if ray is not None and jobs:
        cluster = Cluster(ray, cores_each)
        finished = _distribute(jobs, cluster, workers or cluster.capacity)
    elif (at_once := min(workers or cpu_count() // cores_each, len(jobs))) > 1:
        finished = _distribute(jobs, ProcessPool(), at_once)
    else:
        finished = ((index, job()) for index, job in enumerate(jobs))
    with closing(finished), progress_bar(title, len(jobs)) as show:
        for count, (index, result) in enumerate(finished, 1):
            keep(index, result)
            show(count)


def _distribute(
    jobs: Sequence[Job[Result]], pool: ProcessPool | Cluster, at_once: int
) -> Generator[tuple[int, Result], None, None]:
    waiting, attempts = deque(range(len(jobs))), Counter[int]()
    running: dict[Future[Any], int] = {}
    with closing(pool):
        while waiting or running:
            while waiting and len(running) < at_once:
                index = waiting.popleft()
                attempts[index] += 1
                running[pool.submit(for_a_worker(jobs[index]))] = index
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                index = running.pop(future)
                if not isinstance(future.exception(), BrokenExecutor):
                    yield index, future.result()
                elif attempts[index] < MAX_ATTEMPTS:
                    waiting.appendleft(index)
                else:
                    raise ChildProcessError(
                        f"the worker died each of the {MAX_ATTEMPTS} times that one job was tried. "
                        "Is memory short?"
                    )
