"""Where a job's shards are worked on: here, in a process for each core, or on a Dask cluster."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Any, TypeVar

from cqaal import extras
from cqaal.errors import CqaalError, InputError
from cqaal.taggers import use_every_core

Result = TypeVar("Result")

_CONNECT_SECONDS = 10
_WORTH_PROCESSES = 3  # calls, since a process takes over a second to start
_WORTH_MORE_THAN_THREADS = 8


@dataclass(frozen=True, slots=True)
class Workers:
    processes: int = 1
    scheduler: str | None = None
    is_threaded: bool = False  # one process spreads most of a call over the cores

    def run(self, calls: Iterable[Callable[[], Result]]) -> Iterator[Result]:
        """In order. Few calls are ahead of the results, so memory does not grow with them."""
        calls = iter(calls)
        if self.scheduler:
            return self._on_cluster(self.scheduler, calls)
        enough = _WORTH_MORE_THAN_THREADS if self.is_threaded else _WORTH_PROCESSES
        first = list(islice(calls, enough if self.processes > 1 else 0))
        if len(first) < enough:
            return (call() for call in chain(first, calls))
        return self._in_processes(chain(first, calls))

    def _in_processes(self, calls: Iterator[Callable[[], Result]]) -> Iterator[Result]:
        pool = ProcessPoolExecutor(self.processes, multiprocessing.get_context("spawn"), _start)
        try:
            yield from _in_order(pool.submit, calls, lambda: self.processes)
        except BrokenExecutor:
            raise CqaalError("a worker was killed, perhaps for its memory; run it again") from None
        finally:
            pool.shutdown(cancel_futures=True)

    def _on_cluster(self, address: str, calls: Iterator[Callable[[], Result]]) -> Iterator[Result]:
        with dask_client(address) as client:
            from distributed import KilledWorker

            try:
                submit = partial(client.submit, _call, pure=False)
                yield from _in_order(submit, calls, lambda: sum(client.nthreads().values()))
            except KilledWorker:
                raise CqaalError(
                    "one shard has ended several workers; check their memory"
                ) from None


def prepare_process(cores: int | None) -> None:
    use_every_core(cores)
    gc.set_threshold(500_000)  # a shard makes many small objects, and hardly a cycle


def dask_client(address: str) -> Any:
    extras.require("dask")
    from distributed import Client

    try:
        return Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {address}: no Dask scheduler ({error})") from None


def _in_order(
    submit: Callable[[Any], Any], calls: Iterator[Callable[[], Result]], count: Callable[[], int]
) -> Iterator[Result]:
    waiting: deque[Any] = deque()
    while True:
        waiting += map(submit, islice(calls, max(2 * count() + 2 - len(waiting), 0)))
        if not waiting:
            return
        yield waiting.popleft().result()


def _call(call: Callable[[], Result]) -> Result:
    return call()


def _start() -> None:
    prepare_process(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent winds the run down
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
