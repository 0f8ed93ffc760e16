"""The history of answers and submissions, the ledger, and who is who in Label Studio."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy import JSON, Boolean, DateTime, Double, Integer, String, Text

from cqaal.store.migrations.steps import add_columns, add_index, create_table, optional, required

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _extend_projects()
    _extend_notes_and_tasks()
    _join_patients()
    _add_answers()
    _add_submissions()
    _add_ledger()
    add_columns("assignments", optional(Double, "usual_cost"))
    add_columns("model_versions", optional(Integer, "scored_notes"))
    add_columns("model_versions", optional(Double, "f1_lower_bound"))
    op.drop_table("request_counts")  # each process now keeps its own, as Prometheus expects


def _extend_projects() -> None:
    add_columns(
        "projects",
        optional(DateTime, "pay_closed"),
        optional(Text, "text_key", "new_text_key"),
        required(JSON, "former_labels", "renames", "new_links", server_default="[]"),
        required(JSON, "dropped_labels", server_default="{}"),
    )
    # The next sync reads everything, which fills in the raw results and the tasks' times.
    op.execute("UPDATE projects SET synced_to = NULL, revision = revision + 1")
    columns = required(Integer, "project_id", "id"), required(DateTime, "joined")
    create_table("users", ["project_id", "id", "joined"], *columns, required(Text, "name"))


def _extend_notes_and_tasks() -> None:
    add_columns("notes", optional(String(32), "trouble"), optional(Integer, "origin"))
    add_columns("notes", required(JSON, "task_data", server_default="{}"))
    add_index("notes", "project_id", "trouble")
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
    add_columns("tasks", optional(DateTime, "created", "updated"))
    add_columns("tasks", required(Boolean, "erased", server_default=sa.false()))
    add_index("tasks", "project_id", "updated")
    columns = required(Integer, "project_id", "note_key"), required(String(32), "digest")
    create_table("erasures", ["project_id", "note_key"], *columns, optional(Integer, "origin"))


def _join_patients() -> None:
    """Patient 601.0 is patient 601, as files are now read."""
    notes = sa.table("notes", sa.column("group", Text))
    groups = op.get_bind().scalars(sa.select(notes.c.group).where(notes.c.group.like("%.0")))
    for group in {group for group in groups if group[:-2].isdecimal()}:
        op.execute(notes.update().filter_by(group=group).values(group=group[:-2]))


def _add_answers() -> None:
    add_columns("notes", optional(String(32), "trusted_source"))
    _create_history(
        "answers",
        "note_key",
        "notes",
        required(DateTime, "moment"),
        required(String(32), "source"),
        optional(Text, "actor"),
        optional(JSON, "spans"),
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
    detail = sa.column("detail", JSON)
    log = sa.table("audit_entries", sa.column("project_id"), sa.column("action"), detail)
    notes = sa.table("notes", *map(sa.column, ("project_id", "id", "trusted_source")))
    settled = sa.select(log.c.project_id, log.c.detail["note"].as_string()).filter_by(
        action="settle"
    )
    is_reviewed = sa.tuple_(notes.c.project_id, notes.c.id).in_(settled)
    was_trusted = notes.c.trusted_source.is_not(None)
    op.execute(notes.update().where(was_trusted, is_reviewed).values(trusted_source="review"))


def _add_submissions() -> None:
    add_columns(
        "annotations",
        optional(String(32), "digest"),
        required(Boolean, "ground_truth", "pending", server_default=sa.false()),
        required(String(32), "presence", server_default="present"),
    )
    op.execute(
        """UPDATE annotations SET ground_truth = TRUE WHERE EXISTS (
            SELECT 1 FROM notes WHERE notes.key = annotations.note_key
            AND trusted_source = 'ground-truth' AND trusted_at = annotations.updated
        )"""
    )
    for column in ("task_id", "presence", "pending"):
        add_index("annotations", "project_id", column)
    _create_history(
        "submissions",
        "note_key",
        "notes",
        required(Integer, "annotation_key"),
        required(String(32), "digest"),
        required(Boolean, "skipped"),
        required(DateTime, "created", "updated"),
        optional(Double, "seconds"),
        optional(JSON, "result"),
    )


def _add_ledger() -> None:
    """Each job is booked on the day on which earlier pay sheets showed it."""
    _create_history(
        "payments",
        "annotation_key",
        "annotations",
        required(Boolean, "is_edit"),
        required(DateTime, "worked", "booked"),
        required(Double, "raw_seconds", "paid_seconds"),
        optional(Double, "hourly_rate", "per_task"),
        required(Double, "amount"),
    )
    op.execute(
        """INSERT INTO payments (project_id, annotation_key, is_edit, worked, booked,
            raw_seconds, paid_seconds, hourly_rate, per_task, amount)
        SELECT project_id, key, FALSE, created, created,
            coalesce(raw_seconds, 0), paid_seconds, hourly_rate, per_task, amount
        FROM annotations WHERE hourly_rate IS NOT NULL OR per_task IS NOT NULL ORDER BY key"""
    )
    # Downloads were not recorded, so any period up to now may have been paid.
    projects = sa.table("projects", sa.column("pay_closed", DateTime))
    op.execute(projects.update().values(pay_closed=datetime.now(UTC).replace(tzinfo=None)))


def _create_history(name: str, reference: str, parent: str, *columns: list[sa.Column[Any]]) -> None:
    """A project's table whose rows go with their row of `parent`."""
    keys = required(Integer, "key", "project_id", reference)
    create_table(name, ["key"], keys, *columns, refers={reference: f"{parent}.key"})
    add_index(name, reference)
