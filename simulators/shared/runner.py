"""Running independent tasks on this machine's cores or on a Dask cluster."""

import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Generic, NamedTuple, TypeVar

import joblib
from threadpoolctl import threadpool_limits

from cqaal.batch.workers import dask_client
from cqaal.console import messages

Task = TypeVar("Task")
Result = TypeVar("Result")

# A task that ends this soon came from the cache, and says nothing about the time left.
_CACHED_SECONDS = 0.5
# Random generators such as torch's are global, so a process runs one task at a time.
_ONE_AT_A_TIME = threading.Lock()


class _Finished(NamedTuple, Generic[Result]):
    position: int
    result: Result
    seconds: float


@dataclass(frozen=True, slots=True)
class Runner:
    """`workers` local processes (one for each core if `None`), or the cluster at `scheduler`.

    Every task gets one thread, so that its result does not depend on how it was run.
    """

    workers: int | None = None
    scheduler: str | None = None

    def map(
        self, description: str, function: Callable[[Task], Result], tasks: Sequence[Task]
    ) -> list[Result]:
        """`function` of each task, in the tasks' order, telling the time left as they finish."""
        calls = [partial(_run, function, task, position) for position, task in enumerate(tasks)]
        messages.print(f"{description}: 0 of {len(tasks)} done")
        started = time.monotonic()
        results: dict[int, Result] = {}
        computed = 0
        for finished in self._on_cluster(calls) if self.scheduler else self._on_cores(calls):
            results[finished.position] = finished.result
            computed += finished.seconds >= _CACHED_SECONDS
            left = time_left(time.monotonic() - started, computed, len(tasks) - len(results))
            messages.print(f"{description}: {len(results)} of {len(tasks)} done{left}")
        return [results[position] for position in range(len(tasks))]

    def _on_cores(self, calls: Sequence[Callable[[], Result]]) -> Iterator[Result]:
        workers = max(1, min(self.workers or joblib.cpu_count(), len(calls)))
        with joblib.parallel_config("loky", inner_max_num_threads=1), warnings.catch_warnings():
            # A worker that has loaded BERT is taken for leaking, and replaced. Nothing is lost.
            warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
            parallel = joblib.Parallel(workers, return_as="generator_unordered", batch_size=1)
            yield from parallel(joblib.delayed(call)() for call in calls)

    def _on_cluster(self, calls: Sequence[Callable[[], Result]]) -> Iterator[Result]:
        with dask_client(str(self.scheduler)) as client:
            from distributed import as_completed

            futures = [client.submit(call, pure=False) for call in calls]
            for future in as_completed(futures):
                yield future.result()


def time_left(elapsed: float, computed: int, remaining: int) -> str:
    """The end of a progress line, from the pace of the tasks that were not in the cache."""
    if not computed or not remaining:
        return ""
    return f", about {timedelta(seconds=round(elapsed / computed * remaining))} left"


def _run(function: Callable[[Task], Result], task: Task, position: int) -> _Finished[Result]:
    with _ONE_AT_A_TIME, threadpool_limits(1):
        started = time.monotonic()
        return _Finished(position, function(task), time.monotonic() - started)
