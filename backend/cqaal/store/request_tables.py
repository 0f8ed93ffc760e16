"""Counts of answered requests. Every web process adds to them, so any can report them all."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import BigInteger, Column, Double, Integer, Table, Text, select
from sqlalchemy.dialects import postgresql, sqlite

from cqaal.store.database import Database
from cqaal.store.tables import metadata, required

request_counts = Table(
    "request_counts",
    metadata,
    Column("route", Text, primary_key=True),
    Column("status", Integer, primary_key=True),
    Column("bucket", Text, primary_key=True),
    required("requests", BigInteger),
    required("seconds", Double),
)


class RequestKind(NamedTuple):
    route: str
    status: int
    bucket: str  # the least of the histogram's bounds that its duration kept


class RequestTotal(NamedTuple):
    requests: int = 0
    seconds: float = 0.0


RequestTotals = Mapping[RequestKind, RequestTotal]


def add_requests(database: Database, totals: RequestTotals) -> None:
    dialect = sqlite if database.engine.dialect.name == "sqlite" else postgresql
    insert = dialect.insert(request_counts)
    sums = {name: request_counts.c[name] + insert.excluded[name] for name in RequestTotal._fields}
    # In one order everywhere, so that two processes cannot deadlock.
    rows = [kind._asdict() | totals[kind]._asdict() for kind in sorted(totals)]
    upsert = insert.on_conflict_do_update(index_elements=RequestKind._fields, set_=sums)
    with database.transaction() as session:
        session.execute(upsert, rows)


def read_requests(database: Database) -> RequestTotals:
    with database.snapshot() as session:
        rows = session.execute(select(request_counts))
        return {RequestKind(*row[:3]): RequestTotal(*row[3:]) for row in rows}
