"""The parts that the services run on, and one project's handle on them."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import TypeVar

from cqaal.domain.activity import AuditEntry, WorkerKind
from cqaal.errors import LabelStudioError
from cqaal.labelstudio.client import LabelStudioClient
from cqaal.labelstudio.project import LabelStudioProject
from cqaal.settings import Settings
from cqaal.sources.catalogue import Sources
from cqaal.store.database import Database
from cqaal.store.job_files import JobFiles
from cqaal.store.job_queue import JobQueue
from cqaal.store.model_registry import ModelRegistry
from cqaal.store.repository import Repository

T = TypeVar("T")

LABEL_STUDIO = "Label Studio"  # the audit log's actor, for what a sync finds
_LOCK_POLL_SECONDS = 0.1


class _RehearsedError(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Services:
    store: Database
    # Opened late, since a manager may enter its address after the start.
    label_studio: Callable[[], LabelStudioClient]
    models: ModelRegistry
    sources: Sources
    job_queue: JobQueue
    job_files: JobFiles
    settings: Settings
    now: Callable[[], datetime] = partial(datetime.now, UTC)

    def context(self, project_id: int) -> "ProjectContext":
        return ProjectContext(self, project_id)


@dataclass(frozen=True, slots=True)
class ProjectContext:
    services: Services
    project_id: int

    def now(self) -> datetime:
        return self.services.now()

    def reading(self) -> AbstractContextManager[Repository]:
        return self.services.store.reading(self.project_id)

    def read(self, query: Callable[[Repository], T]) -> T:
        with self.reading() as repo:
            return query(repo)

    def writing(self) -> AbstractContextManager[Repository]:
        return self.services.store.writing(self.project_id)

    @contextmanager
    def rehearsing(self) -> Iterator[Repository]:
        """A transaction that is always rolled back."""
        with suppress(_RehearsedError), self.writing() as repo:
            yield repo
            raise _RehearsedError

    @contextmanager
    def changing(self) -> Iterator[Repository]:
        """A write that plans and fits must take into account. It enqueues a cycle."""
        with self.writing() as repo:
            yield repo
            repo.project.revision += 1
        self.enqueue(WorkerKind.QUEUES)

    def in_turns(self, batches: Iterable[T]) -> Iterator[T]:
        """For work that writes batch after batch."""
        for number, batch in enumerate(batches):
            if number:
                self.services.store.let_others_write()
            yield batch

    @contextmanager
    def in_place_of_the_worker(self, kind: WorkerKind) -> Iterator[None]:
        """Wait for that worker's cycle to end, and keep the next from starting."""
        while True:
            with self.services.store.lock(self.project_id, kind) as locked:
                if locked:
                    yield
                    return
            time.sleep(_LOCK_POLL_SECONDS)

    def audit(self, repo: Repository, actor: str, action: str, **detail: object) -> None:
        repo.add(AuditEntry(moment=self.now(), actor=actor, action=action, detail=detail))

    def enqueue(self, kind: WorkerKind) -> None:
        self.services.job_queue.request(kind, self.project_id)

    def ls_project(self) -> LabelStudioProject:
        """The project in Label Studio, read afresh."""
        with self.reading() as repo:
            created = repo.project.created
        ls_project = self.services.label_studio().open(self.project_id)
        if ls_project.overview.created != created:
            # Syncing with a stranger would mix its notes with ours.
            raise LabelStudioError(
                f"Label Studio's project {self.project_id} is not the one that was connected; "
                "check LABEL_STUDIO_URL"
            )
        return ls_project
