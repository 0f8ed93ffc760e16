"""The parts that a campaign runs on, and one project's handle on them."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from cqaal.domain.activity import AuditEntry, Lane
from cqaal.errors import StudioError
from cqaal.labelstudio.client import LabelStudio
from cqaal.labelstudio.project import StudioProject
from cqaal.store.database import Database
from cqaal.store.job_queue import HueyChores
from cqaal.store.model_registry import ModelFolders
from cqaal.store.repository import Book

STUDIO = "Label Studio"  # the audit log's actor, for what a sync finds
_CLAIM_POLL_SECONDS = 0.1


@dataclass(frozen=True, slots=True)
class Services:
    store: Database
    studio: Callable[[], LabelStudio]  # late, since a manager may enter its address after the start
    models: ModelFolders
    chores: HueyChores
    models_kept: int = 5
    now: Callable[[], datetime] = partial(datetime.now, UTC)

    def campaign(self, project_id: int) -> "Campaign":
        return Campaign(self, project_id)


@dataclass(frozen=True, slots=True)
class Campaign:
    services: Services
    project_id: int

    def now(self) -> datetime:
        return self.services.now()

    def reading(self) -> AbstractContextManager[Book]:
        return self.services.store.reading(self.project_id)

    def writing(self) -> AbstractContextManager[Book]:
        return self.services.store.writing(self.project_id)

    @contextmanager
    def changing(self) -> Iterator[Book]:
        """A write that plans and fits must take into account. It wakes the worker."""
        with self.writing() as book:
            yield book
            book.project.revision += 1
        self.wake(Lane.QUEUES)

    @contextmanager
    def in_place_of_the_worker(self, lane: Lane) -> Iterator[None]:
        """Wait for the lane's run to end, and keep the next from starting."""
        while True:
            with self.services.store.claim(self.project_id, lane) as claimed:
                if claimed:
                    yield
                    return
            time.sleep(_CLAIM_POLL_SECONDS)

    def audit(self, book: Book, actor: str, action: str, **detail: object) -> None:
        book.add(AuditEntry(moment=self.now(), actor=actor, action=action, detail=detail))

    def wake(self, lane: Lane) -> None:
        self.services.chores.request(lane, self.project_id)

    def workspace(self) -> StudioProject:
        """The project in Label Studio, read afresh."""
        with self.reading() as book:
            created = book.project.created
        workspace = self.services.studio().open(self.project_id)
        if workspace.overview.created != created:
            # Syncing with a stranger would mix its notes with ours.
            raise StudioError(
                f"Label Studio's project {self.project_id} is not the one that was connected; "
                "check LABEL_STUDIO_URL"
            )
        return workspace
