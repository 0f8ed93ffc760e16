"""The store, on SQLite or PostgreSQL."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from cqaal.domain.activity import Lane
from cqaal.domain.project import Project
from cqaal.errors import NotFoundError
from cqaal.store import tables
from cqaal.store.accounts import SqlAccounts
from cqaal.store.engines import (
    empty_journal,
    explained_failures,
    for_reading,
    for_writing,
    open_engine,
)
from cqaal.store.locks import AdvisoryClaims, FileClaims
from cqaal.store.queries import ERASED
from cqaal.store.repository import Book
from cqaal.store.upgrade import upgrade


class Database:
    """Opening one brings its tables up to date."""

    def __init__(self, url: str) -> None:
        self.engine = open_engine(url)
        self._reader = for_reading(self.engine)
        self._writer = for_writing(self.engine)
        self.accounts = SqlAccounts(self.snapshot, self.transaction)
        self._claims = (
            FileClaims(Path(self.engine.url.database or ""))
            if self.engine.dialect.name == "sqlite"
            else AdvisoryClaims(self.engine)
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
            self._claims.confirm()
            session.commit()
            if session.info.get(ERASED):
                empty_journal(self.engine)

    def projects(self) -> list[Project]:
        with self.snapshot() as session:
            return list(session.scalars(select(Project).order_by(tables.projects.c.id)))

    def add_project(self, project: Project) -> None:
        with self.transaction() as session:
            session.add(project)

    def remove_project(self, project_id: int) -> None:
        """Erase it with all its records."""
        with self.transaction() as session:
            session.delete(_open_book(session, project_id, lock=True).project)
            session.info[ERASED] = True

    @contextmanager
    def reading(self, project_id: int) -> Iterator[Book]:
        """A consistent view that waits for nobody and saves nothing."""
        with self.snapshot() as session:
            yield _open_book(session, project_id, lock=False)

    @contextmanager
    def writing(self, project_id: int) -> Iterator[Book]:
        """A transaction that commits unless it fails. A project's writers take turns."""
        with self.transaction() as session:
            yield _open_book(session, project_id, lock=True)

    @contextmanager
    def claim(self, project_id: int, lane: Lane) -> Iterator[bool]:
        """Try to become the lane's only worker. A claim ends when its process does."""
        with explained_failures(), self._claims.claim(project_id, lane) as claimed:
            yield claimed


def _open_book(session: Session, project_id: int, *, lock: bool) -> Book:
    storable = 0 < project_id < 2**31
    project = session.get(Project, project_id, with_for_update=lock or None) if storable else None
    if project is None:
        raise NotFoundError(f"project {project_id} is not connected; see `cqaal connect`")
    return Book(session, project)
