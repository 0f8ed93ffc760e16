"""Imports that can be undone, background jobs, annotators' links, and examples of mistakes."""

import secrets

import sqlalchemy as sa
from alembic import op
from sqlalchemy import JSON, Boolean, DateTime, Integer, String, Text

from cqaal.store.migrations.steps import add_columns, add_index, create_table, optional, required

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    add_columns("accounts", optional(Text, "typed_name"))
    add_columns("projects", required(Boolean, "missing", server_default=sa.false()))
    add_columns("model_versions", required(JSON, "mistakes", server_default="[]"))
    add_columns("notes", required(Boolean, "replaced", server_default=sa.false()))
    add_columns("notes", optional(Integer, "import_key"))
    add_index("notes", "project_id", "import_key")
    add_index("notes", "project_id", "group")
    add_index("notes", "project_id", "trusted_source", "trusted_at")
    add_columns("members", required(Text, "token", server_default=""))
    _give_tokens()
    create_table(
        "imports",
        ["key"],
        required(Integer, "project_id", "key"),
        required(Text, "name", "actor"),
        required(DateTime, "moment"),
        required(JSON, "result", "warnings"),
        optional(DateTime, "undone"),
    )
    create_table(
        "import_changes",
        ["key"],
        required(Integer, "project_id", "key", "import_key", "note_key"),
        required(JSON, "before", "after", "annotation_keys"),
        refers={"import_key": "imports.key", "note_key": "notes.key"},
    )
    add_index("import_changes", "import_key")
    add_index("import_changes", "note_key")
    create_table(
        "background_jobs",
        ["key"],
        required(Integer, "project_id", "key", "done", "total"),
        required(String(32), "kind", "state"),
        required(Text, "actor", "folder"),
        required(DateTime, "created"),
        required(JSON, "arguments", "typed", "result"),
        optional(Text, "error"),
    )


def _give_tokens() -> None:
    members = sa.table("members", *map(sa.column, ("project_id", "name", "token")))
    for project_id, name in op.get_bind().execute(sa.select(*members.c[:2])).all():
        theirs = members.update().filter_by(project_id=project_id, name=name)
        op.execute(theirs.values(token=secrets.token_urlsafe(16)))
