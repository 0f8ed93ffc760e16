"""One job while it runs."""

import time
from pathlib import Path

from cqaal.domain.background import BackgroundJob, JobState
from cqaal.domain.refusals import Obstacle, RefusalError
from cqaal.services.background.jobs import find_job, folder_of
from cqaal.services.context import ProjectContext

UPLOAD, PREVIEW = "upload", "preview.json"  # in a job's folder
_SECONDS_BETWEEN_REPORTS = 0.5


class CancelledError(Exception):
    pass


class Run:
    def __init__(self, context: ProjectContext, job: BackgroundJob) -> None:
        self.context, self.actor, self.folder = context, job.actor, folder_of(context, job)
        self._key, self._last_report = job.key, time.monotonic()

    def upload(self) -> Path:
        """The file that it was given."""
        if (path := next((self.folder / UPLOAD).glob("*"), None)) is None:
            raise RefusalError(Obstacle.FILE_GONE)
        return path

    def output(self, name: str) -> Path:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.folder / name

    def progress(self, done: int, total: int) -> None:
        if time.monotonic() - self._last_report < _SECONDS_BETWEEN_REPORTS:
            return
        with self.context.writing() as repo:
            job = find_job(repo, self._key)
            job.done, job.total = done, total
        if job.state is JobState.CANCELLED:
            raise CancelledError
        self._last_report = time.monotonic()
