"""Connections to SQLite and PostgreSQL, set up so that both behave alike."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from sqlalchemy import Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, InterfaceError, OperationalError

from cqaal.errors import InputError, StorageError

_BUSY_SECONDS = 60
# So that the server notices a vanished machine, and frees its claims, within a minute.
_KEEPALIVES = "-c tcp_keepalives_idle=30 -c tcp_keepalives_interval=10 -c tcp_keepalives_count=3"


def open_engine(url: str) -> Engine:
    try:
        address = make_url(url)
    except (ArgumentError, ValueError):
        raise InputError("CQAAL_DATABASE_URL is not a database URL") from None
    create = partial(
        create_engine,
        hide_parameters=True,  # they hold note text
        json_serializer=partial(json.dumps, separators=(",", ":")),
        max_overflow=30,
    )
    if address.get_backend_name() == "sqlite":
        engine = create(address, connect_args={"timeout": _BUSY_SECONDS})
        event.listen(engine, "connect", _prepare_sqlite)
        event.listen(engine, "begin", _begin_sqlite)
        return engine
    if address.get_backend_name() not in ("postgresql", "postgres"):
        raise InputError("CQAAL_DATABASE_URL must start with sqlite:// or postgresql://")
    try:
        return create(
            address.set(drivername="postgresql+psycopg"),
            pool_pre_ping=True,
            connect_args={"connect_timeout": 5, "options": _KEEPALIVES, "client_encoding": "utf8"},
        )
    except ImportError:
        raise InputError("PostgreSQL needs the `postgres` extra of cqaal installed") from None


def for_reading(engine: Engine) -> Engine:
    """The same engine, with transactions that see one snapshot, as SQLite's always do."""
    if engine.dialect.name == "sqlite":
        return engine
    return engine.execution_options(isolation_level="REPEATABLE READ")


def for_writing(engine: Engine) -> Engine:
    return engine.execution_options(writing=True)


@contextmanager
def explained_failures() -> Iterator[None]:
    """Report a database that is down, full or busy in one line."""
    try:
        yield
    except (OperationalError, InterfaceError) as error:
        cause = str(error.orig).partition("\n")[0]
        raise StorageError(f"the database cannot be used: {cause}") from None


def _prepare_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # the driver would begin late, and never for a read
    # secure_delete overwrites an erased note, which would otherwise linger in the file.
    for setting in ("journal_mode = WAL", "foreign_keys = ON", "secure_delete = ON"):
        connection.execute(f"PRAGMA {setting}")


def _begin_sqlite(connection: Connection) -> None:
    # A reader that turns writer fails at once if another wrote first; a declared writer waits.
    writing = connection.get_execution_options().get("writing")
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")
