"""Keeping a record of what the worker is doing, for the status and the manager's pages."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from cqaal.domain.activity import Activity, Lane, Step
from cqaal.errors import StorageError
from cqaal.logs import describe
from cqaal.progress import Progress
from cqaal.services.context import Campaign

_SECONDS_BETWEEN_REPORTS = 1.0


class Reporter:
    """Writes at most once a second, so a quick step costs no transaction."""

    def __init__(self, campaign: Campaign, lane: Lane) -> None:
        self._campaign = campaign
        self._lane = lane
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
        now = self._campaign.now()
        with self._campaign.writing() as book:
            activity = book.activities().get(self._lane)
            if activity is None:
                book.add(activity := Activity(lane=self._lane, updated=now))
            activity.updated = now
            yield activity
        self._last_report = time.monotonic()

    def finish(self, error: str | None) -> None:
        with self.activity() as activity:
            activity.step, activity.done, activity.total, activity.error = Step.IDLE, 0, 0, error


@contextmanager
def reporting(campaign: Campaign, lane: Lane) -> Iterator[Reporter]:
    """One run of a lane. A failure is put on record, and raised again."""
    reporter = Reporter(campaign, lane)
    try:
        yield reporter
    except Exception as error:
        with suppress(StorageError):
            reporter.finish(describe(error))
        raise
    reporter.finish(None)
