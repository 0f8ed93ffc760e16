"""The history of answers and submissions, the ledger, and who is who in Label Studio."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _add_answers()
    _add_columns("model_versions", scored_notes=sa.Integer(), f1_lower_bound=sa.Double())


def _add_answers() -> None:
    _add_columns("notes", trusted_source=sa.String(32))
    _create_history(
        "answers",
        "note_key",
        "notes",
        sa.Column("moment", sa.DateTime(), nullable=False),
        sa.Column("source", sa.String(32), nullable=False),
        sa.Column("actor", sa.Text()),
        sa.Column("spans", sa.JSON()),
    )
    op.execute("UPDATE notes SET trusted_source = 'unknown' WHERE trusted_at IS NOT NULL")
    op.execute(
        """INSERT INTO answers (project_id, note_key, moment, source, spans)
        SELECT project_id, key, trusted_at, trusted_source, spans FROM notes
        WHERE trusted_at IS NOT NULL ORDER BY key"""
    )


def _add_columns(table: str, **kinds: sa.types.TypeEngine[Any]) -> None:
    for name, kind in kinds.items():
        op.add_column(table, sa.Column(name, kind))


def _create_history(name: str, reference: str, parent: str, *columns: sa.Column[Any]) -> None:
    """A project's table whose rows go with their row of `parent`."""
    op.create_table(
        name,
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column(reference, sa.Integer(), nullable=False),
        *columns,
        sa.PrimaryKeyConstraint("key", name=op.f(f"pk_{name}")),
        _goes_with(name, "project_id", "projects.id"),
        _goes_with(name, reference, f"{parent}.key"),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f(f"ix_{name}_{reference}"), name, [reference])


def _goes_with(table: str, column: str, target: str) -> sa.ForeignKeyConstraint:
    name = op.f(f"fk_{table}_{column}")
    return sa.ForeignKeyConstraint([column], [target], name=name, ondelete="CASCADE")
