"""The first tables."""

from sqlalchemy import JSON, BigInteger, Boolean, DateTime, Double, Integer, String, Text

from cqaal.store.migrations.steps import add_index, create_table, optional, required

revision = "0001"
down_revision = None


def upgrade() -> None:
    create_table(
        "accounts",
        ["name"],
        required(Text, "name"),
        required(String(32), "access"),
        required(Text, "password_hash"),
    )
    create_table(
        "projects",
        ["id"],
        required(Integer, "id", autoincrement=False),
        required(Text, "title"),
        required(DateTime, "created", "connected"),
        required(JSON, "labels", "options"),
        required(Boolean, "attached"),
        optional(DateTime, "synced_to"),
        required(Integer, "revision", "planned_revision", "trained_revision", "round"),
        optional(Text, "waiting_reason", "published"),
        required(Boolean, "pinned", "retrain_requested"),
    )
    create_table(
        "request_counts",
        ["route", "status", "bucket"],
        required(Text, "route"),
        required(Integer, "status"),
        required(Text, "bucket"),
        required(BigInteger, "requests"),
        required(Double, "seconds"),
    )
    create_table(
        "activities",
        ["project_id", "lane"],
        required(Integer, "project_id"),
        required(String(32), "lane", "step"),
        required(Integer, "done", "total"),
        required(DateTime, "updated"),
        optional(Text, "error"),
    )
    create_table(
        "audit_entries",
        ["key"],
        required(Integer, "key", "project_id"),
        required(DateTime, "moment"),
        required(Text, "actor", "action"),
        required(JSON, "detail"),
    )
    add_index("audit_entries", "project_id", "key")
    create_table(
        "members",
        ["project_id", "name"],
        required(Integer, "project_id"),
        required(Text, "name"),
        required(JSON, "rates"),
        optional(Integer, "capacity"),
        required(Boolean, "away", "idle"),
        optional(Integer, "view_id"),
    )
    create_table(
        "model_versions",
        ["key"],
        required(Integer, "key", "project_id"),
        required(Text, "name"),
        required(DateTime, "created"),
        required(String(32), "fingerprint"),
        required(Text, "pre_annotator"),
        required(Integer, "notes", "entities"),
        required(Double, "spent", "seconds"),
        optional(String(32), "scoring"),
        required(Boolean, "rejected", "pruned"),
        optional(JSON, "scores", "pre_annotator_scores"),
        unique=("project_id", "name"),
    )
    create_table(
        "notes",
        ["key"],
        required(Integer, "key", "project_id"),
        required(Text, "id"),
        required(String(32), "digest"),
        optional(Text, "group"),
        required(Boolean, "imported"),
        required(String(32), "role"),
        required(Boolean, "held", "wants_second_opinion"),
        optional(DateTime, "trusted_at"),
        required(Integer, "opinions"),
        optional(String(32), "doubt"),
        required(Double, "doubt_weight", "priority"),
        optional(Text, "scored_by", "hinted_by"),
        optional(JSON, "eligible", "spans", "hint"),
        required(JSON, "extra"),
        required(Text, "text"),
        unique=("project_id", "id"),
    )
    add_index("notes", "project_id", "digest")
    add_index("notes", "project_id", "doubt", "doubt_weight")
    add_index("notes", "project_id", "held")
    add_index("notes", "project_id", "role", "opinions", "trusted_at", "held")
    create_table(
        "team_reports", ["project_id"], required(Integer, "project_id"), required(JSON, "report")
    )
    create_table(
        "terms",
        ["project_id", "term"],
        required(Integer, "project_id"),
        required(Text, "term", "label"),
    )
    create_table(
        "tickets",
        ["key"],
        required(Integer, "key"),
        required(String(32), "kind"),
        required(String(64), "digest"),
        required(DateTime, "expires"),
        optional(Text, "account"),
        refers={"account": "accounts.name"},
    )
    add_index("tickets", "digest")
    create_table(
        "annotations",
        ["key"],
        required(Integer, "key", "project_id"),
        optional(Integer, "note_key"),
        required(Text, "annotator"),
        required(String(32), "outcome"),
        required(Boolean, "flagged"),
        optional(Integer, "studio_id", "task_id"),
        required(DateTime, "created", "updated"),
        optional(Double, "raw_seconds"),
        required(Double, "paid_seconds"),
        optional(Double, "hourly_rate", "per_task"),
        required(Double, "amount"),
        required(JSON, "spans"),
        optional(JSON, "shown"),
        refers={"note_key": "notes.key"},
        ondelete="SET NULL",
        unique=("note_key", "annotator"),
    )
    pay = ("annotator", "outcome", "updated", "amount", "raw_seconds", "paid_seconds")
    add_index("annotations", "project_id", *pay, name="ix_annotations_pay")
    create_table(
        "assignments",
        ["key"],
        required(Integer, "key", "project_id", "note_key"),
        required(Text, "annotator"),
        required(String(32), "purpose", "state"),
        required(Integer, "round"),
        required(Double, "estimated_cost"),
        optional(Text, "assigned_by"),
        optional(Integer, "task_id"),
        required(DateTime, "created"),
        optional(DateTime, "closed"),
        required(Text, "reason"),
        required(JSON, "evidence"),
        refers={"note_key": "notes.key"},
    )
    add_index("assignments", "note_key")
    add_index("assignments", "project_id", "annotator", "state", "purpose", "round")
    add_index("assignments", "project_id", "state")
    create_table(
        "tasks",
        ["project_id", "id"],
        required(Integer, "project_id", "id"),
        optional(Integer, "note_key"),
        required(Text, "assignee"),
        optional(Integer, "rank"),
        required(Integer, "submissions", "skips"),
        required(Boolean, "wants_hint"),
        required(JSON, "data"),
        refers={"note_key": "notes.key"},
        ondelete="SET NULL",
    )
    add_index("tasks", "note_key")
