"""Locks that end with their holder, so that a dead worker's round is taken over at once."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import Connection, Engine, func, select
from sqlalchemy.exc import DBAPIError

from cqaal.domain.activity import WorkerKind
from cqaal.errors import StorageError

_WORKER_LOCKS = {
    WorkerKind.QUEUES: 0x6371_0001,
    WorkerKind.TRAINING: 0x6371_0002,
    WorkerKind.JOBS: 0x6371_0003,
}


class FileLocks:
    """For SQLite, whose users all share one machine."""

    def __init__(self, database: Path) -> None:
        self._database = database

    @contextmanager
    def lock(self, project_id: int, kind: WorkerKind) -> Iterator[bool]:
        file = FileLock(f"{self._database}.{project_id}.{kind}.lock")
        try:
            file.acquire(blocking=False)
        except Timeout:
            yield False
            return
        try:
            yield True
        finally:
            file.release()

    def confirm(self) -> None:
        """A file lock cannot be lost."""


class _Held(threading.local):
    """By thread: a connection cannot be shared, and a lost lock must stop only its holder."""

    def __init__(self) -> None:
        self.connections: list[Connection] = []


class AdvisoryLocks:
    """For PostgreSQL: an advisory lock, held by a connection of its own."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine.execution_options(isolation_level="AUTOCOMMIT")
        self._held = _Held()

    @contextmanager
    def lock(self, project_id: int, kind: WorkerKind) -> Iterator[bool]:
        key = (_WORKER_LOCKS[kind], project_id)
        with self._engine.connect() as connection:
            self._require_own_session(connection)
            if not connection.scalar(select(func.pg_try_advisory_lock(*key))):
                yield False
                return
            held = self._held.connections
            held.append(connection)
            try:
                yield True
            finally:
                held.remove(connection)
                if not connection.invalidated:
                    with suppress(DBAPIError):  # a lost connection has let go already
                        connection.execute(select(func.pg_advisory_unlock(*key)))

    def confirm(self) -> None:
        """Fail if the server has restarted: another worker may hold our locks by now."""
        for connection in self._held.connections:
            with suppress(DBAPIError):
                if not connection.invalidated:
                    connection.execute(select(1))
            if connection.invalidated:
                raise StorageError("the database connection was lost in the middle of a round")

    def _require_own_session(self, connection: Connection) -> None:
        """A pooler that shares sessions would give one lock to two workers."""
        session = select(func.pg_backend_pid())
        with self._engine.connect() as other:
            if connection.scalar(session) == other.scalar(session):
                raise StorageError("the database's pooler shares sessions; put it in session mode")
