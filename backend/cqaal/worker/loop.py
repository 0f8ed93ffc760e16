"""One worker's loop: on request, and on a timer in case a request was lost."""

import logging
import time
from collections.abc import Callable
from functools import partial

from cqaal.domain.activity import WorkerKind
from cqaal.errors import CqaalError
from cqaal.services.background.cycle import run_jobs
from cqaal.services.context import ProjectContext, Services

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.2
_REST_SECONDS = 0.5  # after a run, so that a burst of events gathers into one
_RETRY_SECONDS = 5.0


class Worker:
    def __init__(self, services: Services, kind: WorkerKind, timer_seconds: float) -> None:
        self._services = services
        self._kind = kind
        self._timer_seconds = timer_seconds
        self._work = _cycle_of(kind)
        self._next_sweep = 0.0
        self._put_off: list[int] = []  # projects that another worker had locked
        self._last_failure: dict[object, str] = {}

    def run_forever(self) -> None:
        while True:
            time.sleep(_REST_SECONDS if self.run_once() else _POLL_SECONDS)

    def run_once(self) -> bool:
        """Do each project that is due, once however often it was asked for."""
        asked, self._put_off = [*self._put_off, *self._requests()], []
        is_sweep = time.monotonic() >= self._next_sweep
        if not asked and not is_sweep:
            return False
        try:
            connected = [project.id for project in self._services.store.projects()]
        except CqaalError as error:
            self._failed("store", error)
            self._next_sweep = time.monotonic() + min(_RETRY_SECONDS, self._timer_seconds)
            return False
        if is_sweep:
            self._next_sweep = time.monotonic() + self._timer_seconds
        for project_id in connected:
            if is_sweep or project_id in asked:
                self._run_cycle(project_id, was_asked=project_id in asked)
        return True

    def _requests(self) -> list[int]:
        try:
            asked = self._services.job_queue.take(self._kind)
        except CqaalError as error:
            self._failed("queue", error)
            return []
        self._last_failure.pop("queue", None)
        return asked

    def _run_cycle(self, project_id: int, *, was_asked: bool) -> None:
        try:
            with self._services.store.lock(project_id, self._kind) as locked:
                if locked:
                    self._work(self._services.context(project_id))
                elif was_asked:  # the other's run may have begun before the news
                    self._put_off.append(project_id)
        except Exception as error:
            self._failed(project_id, error)
        else:
            self._last_failure.pop(project_id, None)

    def _failed(self, subject: object, error: Exception) -> None:
        """An outage is logged once, not at every try."""
        if self._last_failure.get(subject) != repr(error):
            self._last_failure[subject] = repr(error)
            extra = {"lane": self._kind, "subject": subject}
            if isinstance(error, CqaalError):
                log.error("%s", error, extra=extra)
            else:
                log.error("the worker failed", exc_info=error, extra=extra)


def _cycle_of(kind: WorkerKind) -> Callable[[ProjectContext], None]:
    if kind is WorkerKind.JOBS:
        return run_jobs
    from cqaal.services.cycles import run_assignment_cycle, run_training_cycle  # slow to import

    is_training = kind is WorkerKind.TRAINING
    return run_training_cycle if is_training else partial(run_assignment_cycle, feature_cache={})
