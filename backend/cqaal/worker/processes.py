"""Running each kind of worker in a process of its own, so that a fit never holds up a queue."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.process import BaseProcess

from cqaal.domain.activity import WorkerKind
from cqaal.logs import configure_logging
from cqaal.settings import Settings
from cqaal.taggers.cores import usable_cores, use_every_core

log = logging.getLogger(__name__)

# Annotators come first, and then a manager who is waiting.
_NICENESS = {WorkerKind.QUEUES: 5, WorkerKind.JOBS: 10, WorkerKind.TRAINING: 15}
_WATCH_SECONDS = 2.0


@contextmanager
def running_workers(settings: Settings) -> Iterator[None]:
    """Keep the workers alive meanwhile. They are built to be killed, so stopping is immediate."""
    processes = {kind: _start(settings, kind) for kind in WorkerKind}
    stopping = threading.Event()

    def watch() -> None:
        while not stopping.wait(_WATCH_SECONDS):
            for kind, process in processes.items():
                if process.exitcode is not None:
                    log.warning("restarting", extra={"lane": kind, "exit_code": process.exitcode})
                    processes[kind] = _start(settings, kind)

    watcher = threading.Thread(target=watch, name="worker-watcher", daemon=True)
    watcher.start()
    try:
        yield
    finally:
        stopping.set()
        watcher.join()
        for process in processes.values():
            process.kill()
            process.join()


def _start(settings: Settings, kind: WorkerKind) -> BaseProcess:
    context = multiprocessing.get_context("spawn")
    process = context.Process(target=_run, args=(settings, kind), name=f"cqaal {kind}")
    process.start()
    return process


def _run(settings: Settings, kind: WorkerKind) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too, which stops us
    os.nice(_NICENESS[kind])
    threading.Thread(target=_end_with_parent, daemon=True).start()
    configure_logging(settings)
    # One core is left for the annotators.
    spare_cores = max(usable_cores() - 1, 1) if kind is WorkerKind.TRAINING else 1
    os.environ.setdefault("OMP_NUM_THREADS", str(spare_cores))

    from cqaal.services.wiring import build_services
    from cqaal.worker.loop import Worker

    try:
        use_every_core()
        Worker(build_services(settings), kind, settings.sync_seconds).run_forever()
    except Exception:
        log.exception("the worker stopped", extra={"lane": kind})


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
