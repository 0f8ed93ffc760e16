"""The store, on SQLite or PostgreSQL."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from cqaal.domain.activity import WorkerKind
from cqaal.domain.project import Project
from cqaal.errors import NotFoundError
from cqaal.store import tables
from cqaal.store.accounts import AccountQueries
from cqaal.store.engines import (
    empty_journal,
    explained_failures,
    for_reading,
    for_writing,
    open_engine,
)
from cqaal.store.locks import AdvisoryLocks, FileLocks
from cqaal.store.queries import ERASED
from cqaal.store.repository import Repository
from cqaal.store.upgrade import upgrade

_ACCOUNTS_LOCK = 0x6371_0100
_LONGEST_POLL_SECONDS = 0.11


class Database:
    """Opening one brings its tables up to date."""

    def __init__(self, url: str) -> None:
        self.engine = open_engine(url)
        self._reader = for_reading(self.engine)
        self._writer = for_writing(self.engine)
        self._locks = (
            FileLocks(Path(self.engine.url.database or ""))
            if self.engine.dialect.name == "sqlite"
            else AdvisoryLocks(self.engine)
        )
        with explained_failures():
            upgrade(self.engine)

    @contextmanager
    def snapshot(self) -> Iterator[Session]:
        with explained_failures(), Session(self._reader, autoflush=False) as session:
            yield session

    @contextmanager
    def transaction(self) -> Iterator[Session]:
        with explained_failures(), Session(self._writer, expire_on_commit=False) as session:
            yield session
            self._locks.confirm()
            session.commit()
            if session.info.get(ERASED):
                empty_journal(self.engine)

    def let_others_write(self) -> None:
        """Between the batches of a long write. SQLite keeps no queue: its waiters only poll."""
        if self.engine.dialect.name == "sqlite":
            time.sleep(_LONGEST_POLL_SECONDS)

    def projects(self) -> list[Project]:
        with self.snapshot() as session:
            return list(session.scalars(select(Project).order_by(tables.projects.c.id)))

    def add_project(self, project: Project) -> None:
        with self.transaction() as session:
            session.add(project)

    def remove_project(self, project_id: int) -> None:
        """Erase it with all its records."""
        with self.transaction() as session:
            session.delete(_open_repository(session, project_id, lock=True).project)
            session.info[ERASED] = True

    @contextmanager
    def reading(self, project_id: int) -> Iterator[Repository]:
        """A consistent view that waits for nobody and saves nothing."""
        with self.snapshot() as session:
            yield _open_repository(session, project_id, lock=False)

    @contextmanager
    def writing(self, project_id: int) -> Iterator[Repository]:
        """A transaction that commits unless it fails. A project's writers take turns."""
        with self.transaction() as session:
            yield _open_repository(session, project_id, lock=True)

    @contextmanager
    def reading_accounts(self) -> Iterator[AccountQueries]:
        with self.snapshot() as session:
            yield AccountQueries(session)

    @contextmanager
    def writing_accounts(self) -> Iterator[AccountQueries]:
        """Writers take turns."""
        with self.transaction() as session:
            if self.engine.dialect.name == "postgresql":  # SQLite has one writer anyway
                session.execute(select(func.pg_advisory_xact_lock(_ACCOUNTS_LOCK)))
            yield AccountQueries(session)

    @contextmanager
    def lock(self, project_id: int, kind: WorkerKind) -> Iterator[bool]:
        """Try to become the only worker of its kind. A lock ends when its process does."""
        with explained_failures(), self._locks.lock(project_id, kind) as locked:
            yield locked


def _open_repository(session: Session, project_id: int, *, lock: bool) -> Repository:
    storable = 0 < project_id < 2**31
    project = session.get(Project, project_id, with_for_update=lock or None) if storable else None
    if project is None:
        raise NotFoundError(f"project {project_id} is not connected; see `cqaal connect`")
    return Repository(session, project)
