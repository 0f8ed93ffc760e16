"""Alembic's operations, with our names for constraints. Migrations rely on these as they are."""

from typing import Any

import sqlalchemy as sa
from alembic import op


def required(kind: Any, *names: str, **options: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False, **options) for name in names]


def optional(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name in names]


def create_table(
    name: str,
    primary_key: list[str],
    *columns: list[sa.Column[Any]],
    refers: dict[str, str] | None = None,
    ondelete: str = "CASCADE",
    unique: tuple[str, ...] = (),
) -> None:
    """A table goes with its project, and a project's table never gives out a `key` twice."""
    parts: list[Any] = [column for group in columns for column in group]
    in_project = any(column.name == "project_id" for column in parts)
    if in_project:
        parts.append(_reference(name, "project_id", "projects.id", "CASCADE"))
    parts += [_reference(name, *pair, ondelete) for pair in (refers or {}).items()]
    if unique:
        parts.append(sa.UniqueConstraint(*unique, name="_".join(["uq", name, *unique])))
    parts.append(sa.PrimaryKeyConstraint(*primary_key, name=f"pk_{name}"))
    op.create_table(name, *parts, sqlite_autoincrement=in_project and primary_key == ["key"])


def add_columns(table: str, *columns: list[sa.Column[Any]]) -> None:
    for group in columns:
        for column in group:
            op.add_column(table, column)


def add_index(table: str, *columns: str, name: str | None = None) -> None:
    op.create_index(name or "_".join(["ix", table, *columns]), table, list(columns))


def _reference(table: str, column: str, target: str, ondelete: str) -> sa.ForeignKeyConstraint:
    name = f"fk_{table}_{column}"
    return sa.ForeignKeyConstraint([column], [target], name=name, ondelete=ondelete)
