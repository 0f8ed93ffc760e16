"""The history of answers and submissions, the ledger, and who is who in Label Studio."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _extend_projects()
    _extend_notes_and_tasks()
    _join_patients()
    _add_answers()
    _add_submissions()
    _add_ledger()
    _add_columns("assignments", usual_cost=sa.Double())
    _add_columns("model_versions", scored_notes=sa.Integer(), f1_lower_bound=sa.Double())


def _extend_projects() -> None:
    _add_columns("projects", pay_closed=sa.DateTime(), text_key=sa.Text(), new_text_key=sa.Text())
    _add_required("projects", sa.JSON(), "[]", "former_labels", "renames", "new_links")
    _add_required("projects", sa.JSON(), "{}", "dropped_labels")
    # The next sync reads everything, which fills in the raw results and the tasks' times.
    op.execute("UPDATE projects SET synced_to = NULL, revision = revision + 1")
    _create_listing(
        "users",
        ("id", "joined"),
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("joined", sa.DateTime(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
    )


def _extend_notes_and_tasks() -> None:
    _add_columns("notes", trouble=sa.String(32), origin=sa.Integer())
    _add_required("notes", sa.JSON(), "{}", "task_data")
    _add_index("notes", "project_id", "trouble")
    op.execute(
        """UPDATE notes SET task_data = (
            SELECT data FROM tasks WHERE tasks.note_key = notes.key ORDER BY tasks.id LIMIT 1
        ) WHERE key IN (SELECT note_key FROM tasks)"""
    )
    op.execute(
        """UPDATE notes SET origin = (SELECT min(id) FROM tasks WHERE tasks.note_key = notes.key)
        WHERE NOT imported"""
    )
    op.drop_column("tasks", "data")
    _add_columns("tasks", created=sa.DateTime(), updated=sa.DateTime())
    _add_required("tasks", sa.Boolean(), sa.false(), "erased")
    _add_index("tasks", "project_id", "updated")
    _create_listing(
        "erasures",
        ("note_key",),
        sa.Column("note_key", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("digest", sa.String(32), nullable=False),
        sa.Column("origin", sa.Integer()),
    )


def _join_patients() -> None:
    """Patient 601.0 is patient 601, as files are now read."""
    notes = sa.table("notes", sa.column("group", sa.Text()))
    groups = op.get_bind().scalars(sa.select(notes.c.group).where(notes.c.group.like("%.0")))
    for group in {group for group in groups if group[:-2].isdecimal()}:
        op.execute(notes.update().filter_by(group=group).values(group=group[:-2]))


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
    # An answer that came from a starred annotation has that annotation's time.
    op.execute(
        """UPDATE notes SET trusted_source = CASE WHEN EXISTS (
            SELECT 1 FROM annotations
            WHERE note_key = notes.key AND studio_id IS NOT NULL AND updated = notes.trusted_at
            AND CAST(annotations.spans AS TEXT) = CAST(notes.spans AS TEXT)
        ) THEN 'ground-truth' ELSE 'unknown' END WHERE trusted_at IS NOT NULL"""
    )
    _mark_reviewed()
    op.execute(
        """INSERT INTO answers (project_id, note_key, moment, source, spans)
        SELECT project_id, key, trusted_at, trusted_source, spans FROM notes
        WHERE trusted_at IS NOT NULL ORDER BY key"""
    )


def _mark_reviewed() -> None:
    """A review can have such a time too, but the audit log names its note."""
    log = sa.table(
        "audit_entries",
        sa.column("project_id"),
        sa.column("action"),
        sa.column("detail", sa.JSON()),
    )
    notes = sa.table("notes", *map(sa.column, ("project_id", "id", "trusted_source")))
    settled = sa.select(log.c.project_id, log.c.detail["note"].as_string()).filter_by(
        action="settle"
    )
    is_reviewed = sa.tuple_(notes.c.project_id, notes.c.id).in_(settled)
    was_trusted = notes.c.trusted_source.is_not(None)
    op.execute(notes.update().where(was_trusted, is_reviewed).values(trusted_source="review"))


def _add_submissions() -> None:
    _add_columns("annotations", digest=sa.String(32))
    _add_required("annotations", sa.Boolean(), sa.false(), "ground_truth", "pending")
    _add_required("annotations", sa.String(32), "present", "presence")
    op.execute(
        """UPDATE annotations SET ground_truth = TRUE WHERE EXISTS (
            SELECT 1 FROM notes WHERE notes.key = annotations.note_key
            AND trusted_source = 'ground-truth' AND trusted_at = annotations.updated
        )"""
    )
    for column in ("task_id", "presence", "pending"):
        _add_index("annotations", "project_id", column)
    _create_history(
        "submissions",
        "note_key",
        "notes",
        sa.Column("annotation_key", sa.Integer(), nullable=False),
        sa.Column("digest", sa.String(32), nullable=False),
        sa.Column("skipped", sa.Boolean(), nullable=False),
        sa.Column("created", sa.DateTime(), nullable=False),
        sa.Column("updated", sa.DateTime(), nullable=False),
        sa.Column("seconds", sa.Double()),
        sa.Column("result", sa.JSON()),
    )


def _add_ledger() -> None:
    """Each job is booked on the day on which earlier pay sheets showed it."""
    _create_history(
        "payments",
        "annotation_key",
        "annotations",
        sa.Column("is_edit", sa.Boolean(), nullable=False),
        sa.Column("worked", sa.DateTime(), nullable=False),
        sa.Column("booked", sa.DateTime(), nullable=False),
        sa.Column("raw_seconds", sa.Double(), nullable=False),
        sa.Column("paid_seconds", sa.Double(), nullable=False),
        sa.Column("hourly_rate", sa.Double()),
        sa.Column("per_task", sa.Double()),
        sa.Column("amount", sa.Double(), nullable=False),
    )
    op.execute(
        """INSERT INTO payments (project_id, annotation_key, is_edit, worked, booked,
            raw_seconds, paid_seconds, hourly_rate, per_task, amount)
        SELECT project_id, key, FALSE, created, created,
            coalesce(raw_seconds, 0), paid_seconds, hourly_rate, per_task, amount
        FROM annotations WHERE hourly_rate IS NOT NULL OR per_task IS NOT NULL ORDER BY key"""
    )
    # Downloads were not recorded, so any period up to now may have been paid.
    projects = sa.table("projects", sa.column("pay_closed", sa.DateTime()))
    op.execute(projects.update().values(pay_closed=datetime.now(UTC).replace(tzinfo=None)))


def _add_required(table: str, kind: sa.types.TypeEngine[Any], default: Any, *names: str) -> None:
    for name in names:
        op.add_column(table, sa.Column(name, kind, nullable=False, server_default=default))


def _add_index(table: str, *columns: str) -> None:
    op.create_index(op.f("_".join(["ix", table, *columns])), table, list(columns))


def _create_listing(name: str, identity: tuple[str, ...], *columns: sa.Column[Any]) -> None:
    op.create_table(
        name,
        sa.Column("project_id", sa.Integer(), nullable=False),
        *columns,
        sa.PrimaryKeyConstraint("project_id", *identity, name=op.f(f"pk_{name}")),
        _goes_with(name, "project_id", "projects.id"),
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
    _add_index(name, reference)


def _goes_with(table: str, column: str, target: str) -> sa.ForeignKeyConstraint:
    name = op.f(f"fk_{table}_{column}")
    return sa.ForeignKeyConstraint([column], [target], name=name, ondelete="CASCADE")
