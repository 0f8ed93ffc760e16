"""Keeping a record of what the worker is doing, for the status and the manager's pages."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from cqaal.domain.activity import Activity, Step, WorkerKind
from cqaal.errors import StorageError
from cqaal.logs import describe
from cqaal.progress import Progress
from cqaal.services.context import ProjectContext

_SECONDS_BETWEEN_REPORTS = 1.0


class Reporter:
    """Writes at most once a second, so a quick step costs no transaction."""

    def __init__(self, context: ProjectContext, kind: WorkerKind) -> None:
        self._context = context
        self._kind = kind
        self._last_report = time.monotonic()

    def begin(self, step: Step) -> Progress:
        def report(done: int, total: int) -> None:
            if time.monotonic() - self._last_report >= _SECONDS_BETWEEN_REPORTS:
                with self.activity() as activity:
                    activity.step, activity.done, activity.total = step, done, total

        report(0, 0)
        return report

    @contextmanager
    def activity(self) -> Iterator[Activity]:
        now = self._context.now()
        with self._context.writing() as repo:
            activity = repo.activities().get(self._kind)
            if activity is None:
                repo.add(activity := Activity(kind=self._kind, updated=now))
            activity.updated = now
            yield activity
        self._last_report = time.monotonic()

    def finish(self, error: str | None) -> None:
        with self.activity() as activity:
            activity.step, activity.done, activity.total, activity.error = Step.IDLE, 0, 0, error


@contextmanager
def reporting(context: ProjectContext, kind: WorkerKind) -> Iterator[Reporter]:
    """One cycle. A failure is put on record, and raised again."""
    reporter = Reporter(context, kind)
    try:
        yield reporter
    except Exception as error:
        with suppress(StorageError):
            reporter.finish(describe(error))
        raise
    reporter.finish(None)
