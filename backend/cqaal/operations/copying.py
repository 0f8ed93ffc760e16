"""Copying a whole database, between SQLite and PostgreSQL in either direction."""

from typing import Any

from sqlalchemy import JSON, Connection, MetaData, Table, column, event, func, select, table, text

_ROWS_AT_ONCE = 1000
_SQLITE_COUNTERS = table("sqlite_sequence", column("name"), column("seq"))


def copy_rows(source: Connection, target: Connection) -> None:
    """Replace the target's rows with the source's. Both must be at the same migration."""
    # SQLite's side names the tables: a PostgreSQL database may hold other people's too.
    names = list(tables_of(source if source.dialect.name == "sqlite" else target))
    origins, copies = tables_of(source, names), tables_of(target, names)
    for copy in reversed(copies.values()):
        target.execute(copy.delete())
    for name, copy in copies.items():
        rows = source.execute(select(origins[name]).execution_options(yield_per=_ROWS_AT_ONCE))
        for batch in rows.mappings().partitions():
            target.execute(copy.insert(), [dict(row) for row in batch])
        if last_key := _last_key(source, origins[name]):
            _continue_keys(target, copy, last_key)


def tables_of(connection: Connection, names: list[str] | None = None) -> dict[str, Table]:
    """As the database describes them, which holds for any release. Parents come first."""
    metadata = MetaData()
    event.listen(metadata, "column_reflect", _keep_nulls)
    metadata.reflect(connection, only=names)
    return {each.name: each for each in metadata.sorted_tables}


def _keep_nulls(_inspector: object, _table: Table, described: dict[str, Any]) -> None:
    if isinstance(described["type"], JSON):
        described["type"] = JSON(none_as_null=True)


def _last_key(connection: Connection, of: Table) -> int | None:
    """The highest key ever given out. Its row may be gone, yet the key must not come back."""
    last_key: int | None = None
    if connection.dialect.name == "sqlite":
        last_key = connection.scalar(select(_SQLITE_COUNTERS.c.seq).filter_by(name=of.name))
    elif sequence := _sequence(connection, of):
        last_key = connection.scalar(text(f"SELECT last_value FROM {sequence}"))
    return last_key


def _continue_keys(connection: Connection, of: Table, last_key: int) -> None:
    if connection.dialect.name == "sqlite":
        connection.execute(_SQLITE_COUNTERS.delete().filter_by(name=of.name))
        connection.execute(_SQLITE_COUNTERS.insert().values(name=of.name, seq=last_key))
    elif sequence := _sequence(connection, of):
        connection.execute(select(func.setval(sequence, last_key)))


def _sequence(connection: Connection, of: Table) -> str | None:
    """The name of the table's sequence, as PostgreSQL quotes it."""
    key = of.autoincrement_column
    if key is None:
        return None
    name: str | None = connection.scalar(select(func.pg_get_serial_sequence(of.name, key.name)))
    return name
