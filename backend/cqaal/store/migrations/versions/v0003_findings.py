"""Whole annotations in place of spans, the label config's schema, and coded terms."""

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
    # The next sync reads everything, which recovers the details of each annotation.
    op.execute("UPDATE projects SET synced_to = NULL, revision = revision + 1")


def _wrap_spans(name: str) -> None:
    op.alter_column(name, "spans", new_column_name="findings")
    wrapped = """'{"spans": ' || CAST(findings AS TEXT) || '}'"""
    if op.get_bind().dialect.name == "postgresql":
        wrapped = f"CAST({wrapped} AS JSON)"
    op.execute(f"UPDATE {name} SET findings = {wrapped} WHERE findings IS NOT NULL")
