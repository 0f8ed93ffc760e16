"""Passages, paid reviewers, and the money that is set aside."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy import JSON, Boolean, DateTime, Integer

from cqaal.store.migrations.steps import add_columns, add_index, optional, required

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    add_columns(
        "notes", optional(Integer, "parent_key", "passages"), optional(DateTime, "passed_on")
    )
    add_columns("notes", required(Integer, "start", server_default="0"))
    add_index("notes", "project_id", "parent_key")
    add_index("notes", "project_id", "passages")
    op.drop_index("ix_notes_project_id_role_opinions_trusted_at_held", "notes")
    state = "role", "opinions", "trusted_at", "held", "parent_key", "passages"
    add_index("notes", "project_id", *state, name="ix_notes_state")
    add_columns("members", required(Boolean, "reviewer", server_default=sa.false()))
    add_columns("projects", required(JSON, "reserve", server_default="{}"))
