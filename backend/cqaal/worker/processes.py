"""Running each lane in a process of its own, so that a fit never holds up a queue."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.process import BaseProcess

from cqaal.domain.activity import Lane
from cqaal.logs import configure_logging
from cqaal.settings import Settings
from cqaal.taggers.cores import usable_cores, use_every_core

log = logging.getLogger(__name__)

_NICENESS = {Lane.QUEUES: 5, Lane.TRAINING: 15}  # annotators come before training
_WATCH_SECONDS = 2.0


@contextmanager
def running_lanes(settings: Settings) -> Iterator[None]:
    """Keep both lanes alive meanwhile. They are built to be killed, so stopping is immediate."""
    processes = {lane: _start(settings, lane) for lane in Lane}
    stopping = threading.Event()

    def watch() -> None:
        while not stopping.wait(_WATCH_SECONDS):
            for lane, process in processes.items():
                if process.exitcode is not None:
                    log.warning("restarting", extra={"lane": lane, "exit_code": process.exitcode})
                    processes[lane] = _start(settings, lane)

    watcher = threading.Thread(target=watch, name="lane-watcher", daemon=True)
    watcher.start()
    try:
        yield
    finally:
        stopping.set()
        watcher.join()
        for process in processes.values():
            process.kill()
            process.join()


def _start(settings: Settings, lane: Lane) -> BaseProcess:
    context = multiprocessing.get_context("spawn")
    process = context.Process(target=_run, args=(settings, lane), name=f"cqaal {lane}")
    process.start()
    return process


def _run(settings: Settings, lane: Lane) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too, which stops us
    os.nice(_NICENESS[lane])
    threading.Thread(target=_end_with_parent, daemon=True).start()
    configure_logging(settings)
    # One core is left for the annotators.
    spare_cores = max(usable_cores() - 1, 1) if lane is Lane.TRAINING else 1
    os.environ.setdefault("OMP_NUM_THREADS", str(spare_cores))

    from cqaal.services.wiring import build_services
    from cqaal.worker.loop import LaneWorker

    try:
        use_every_core()
        LaneWorker(build_services(settings), lane, settings.sync_seconds).run_forever()
    except Exception:
        log.exception("the worker stopped", extra={"lane": lane})


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
