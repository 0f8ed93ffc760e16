"""Connections to SQLite and PostgreSQL, set up so that both behave alike."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any

from sqlalchemy import Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DataError, DBAPIError, IntegrityError

from cqaal.errors import InputError, StorageError

_BUSY_SECONDS = 60
# So that each side notices within a minute that the other has vanished, and locks are freed.
_CLIENT_SETTINGS = {
    "connect_timeout": "5",
    "keepalives_idle": "30",
    "keepalives_interval": "10",
    "keepalives_count": "3",
    "tcp_user_timeout": "60000",
    "client_encoding": "utf8",
}
_SERVER_SETTINGS = {
    "tcp_keepalives_idle": "30",
    "tcp_keepalives_interval": "10",
    "tcp_keepalives_count": "3",
}
_SET_UNLESS_IN_URL = (
    "SELECT set_config(name, %s, false) FROM pg_settings WHERE name = %s AND source <> 'client'"
)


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
    query = {**_CLIENT_SETTINGS, **address.query}
    try:
        engine = create(
            address.set(drivername="postgresql+psycopg", query=query), pool_pre_ping=True
        )
    except ImportError:
        raise InputError("PostgreSQL needs the `postgres` extra of cqaal installed") from None
    event.listen(engine, "connect", _check_encoding)
    event.listen(engine, "connect", _prepare_postgresql)
    return engine


def for_reading(engine: Engine) -> Engine:
    """The same engine, with transactions that see one snapshot, as SQLite's always do."""
    if engine.dialect.name == "sqlite":
        return engine
    return engine.execution_options(isolation_level="REPEATABLE READ")


def for_writing(engine: Engine) -> Engine:
    return engine.execution_options(writing=True)


@contextmanager
def explained_failures() -> Iterator[None]:
    """Report a database that is down, full, damaged or closed to us in one line."""
    try:
        yield
    except IntegrityError:
        raise
    except DataError as error:  # its message can quote a value
        raise StorageError(f"the database refused a value: {type(error.orig).__name__}") from None
    except DBAPIError as error:
        cause = str(error.orig).partition("\n")[0]
        raise StorageError(f"the database cannot be used: {cause}") from None


def empty_journal(engine: Engine) -> None:
    """SQLite's write-ahead log keeps old pages, and with them the text of an erased note."""
    if engine.dialect.name == "sqlite":
        with closing(engine.raw_connection()) as connection, suppress(sqlite3.Error):
            connection.detach()
            # Writers wait for this, so it gives up on a long reader, such as a backup.
            connection.cursor().execute("PRAGMA busy_timeout = 2000")
            connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _check_encoding(connection: Any, _record: object) -> None:
    encoding = connection.info.parameter_status("server_encoding")
    if encoding != "UTF8":
        connection.close()
        raise StorageError(f"the database's encoding is {encoding}; create it as UTF8")


def _prepare_postgresql(connection: Any, _record: object) -> None:
    """By statements, since PgBouncer refuses these settings as start-up options."""
    for name, value in _SERVER_SETTINGS.items():
        connection.execute(_SET_UNLESS_IN_URL, (value, name))
    connection.commit()


def _prepare_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # the driver would begin late, and never for a read
    # secure_delete overwrites an erased note, which would otherwise linger in the file.
    for setting in ("journal_mode = WAL", "foreign_keys = ON", "secure_delete = ON"):
        connection.execute(f"PRAGMA {setting}")


def _begin_sqlite(connection: Connection) -> None:
    # A reader that turns writer fails at once if another wrote first; a declared writer waits.
    writing = connection.get_execution_options().get("writing")
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")
