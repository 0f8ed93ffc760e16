"""Whole annotations in place of spans, the label config's schema, coded terms and drafts."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy import JSON, Boolean, Integer, Text

from cqaal.store.migrations.steps import add_columns, add_index, create_table, optional, required

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for name in ("notes", "answers", "annotations"):
        _wrap_spans(name)
    add_columns("annotations", required(Boolean, "changed_details", server_default=sa.false()))
    add_columns("model_versions", required(JSON, "part_scores", server_default="[]"))
    schema = required(JSON, "schema", server_default="{}")
    add_columns("projects", schema, optional(Text, "terminology"))
    columns = required(Integer, "project_id", "key"), required(Text, "term", "label", "code")
    create_table("coded_terms", ["key"], *columns)
    add_index("coded_terms", "project_id", "label")
    _add_sources()
    _lower_floors()
    # The next sync reads everything, which recovers the details of each annotation.
    op.execute("UPDATE projects SET synced_to = NULL, revision = revision + 1")


def _wrap_spans(name: str) -> None:
    op.alter_column(name, "spans", new_column_name="findings")
    wrapped = """'{"spans": ' || CAST(findings AS TEXT) || '}'"""
    if op.get_bind().dialect.name == "postgresql":
        wrapped = f"CAST({wrapped} AS JSON)"
    op.execute(f"UPDATE {name} SET findings = {wrapped} WHERE findings IS NOT NULL")


def _add_sources() -> None:
    add_columns("projects", required(Text, "guidelines", server_default=""))
    add_columns("projects", required(JSON, "source_reports", server_default="[]"))
    add_columns("members", optional(Text, "brief"))
    columns = required(Integer, "project_id", "key", "note_key"), required(Text, "source")
    refers, unique = {"note_key": "notes.key"}, ("note_key", "source")
    create_table("drafts", ["key"], *columns, optional(JSON, "marks"), refers=refers, unique=unique)


def _lower_floors() -> None:
    """The floor was of a note's expected F1, and is now of each entity's confidence."""
    projects = sa.table("projects", sa.column("id", Integer), sa.column("options", JSON))
    for project_id, options in op.get_bind().execute(sa.select(projects)).all():
        lowered = options | {"draft_floor": min(options.get("draft_floor", 1), 0.5)}
        op.get_bind().execute(projects.update().filter_by(id=project_id).values(options=lowered))
