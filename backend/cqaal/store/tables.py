"""The tables behind `cqaal.domain`. A change here needs a migration."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    String,
    Table,
    Text,
    UniqueConstraint,
)
from sqlalchemy.orm import registry

from cqaal.corpus import Scores, Spans
from cqaal.domain.activity import Activity, AuditEntry, Step, WorkerKind
from cqaal.domain.annotations import Annotation, Outcome, Presence, RawSubmission
from cqaal.domain.assignments import Assignment, State
from cqaal.domain.labels import Label, Rename
from cqaal.domain.ledger import Payment
from cqaal.domain.notes import Answer, Erasure, Note, ReviewReason, Role, Source, Task, Trouble
from cqaal.domain.options import Options
from cqaal.domain.people import Member, Rate, User
from cqaal.domain.pre_annotation import PreAnnotation
from cqaal.domain.project import Project
from cqaal.domain.versions import ModelVersion, Scoring
from cqaal.planning.jobs import Evidence, Purpose
from cqaal.store.columns import Moment, Shaped, choice

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)
mappings = registry(metadata=metadata)


def required(name: str, kind: Any, key: str | None = None) -> Column[Any]:
    """`key` is the attribute, where that differs from the stored name."""
    return Column(name, kind, nullable=False, key=key)


def project_id(*, primary_key: bool = False) -> Column[int]:
    reference = ForeignKey("projects.id", ondelete="CASCADE")
    return Column("project_id", Integer, reference, nullable=False, primary_key=primary_key)


def _keyed(name: str, *parts: Any) -> Table:
    """A project's table whose keys only rise: SQLite would otherwise reuse a deleted row's."""
    key = Column("key", Integer, primary_key=True)
    return Table(name, metadata, key, project_id(), *parts, sqlite_autoincrement=True)


def _part_of(name: str, table: str) -> Column[int]:
    return Column(name, ForeignKey(f"{table}.key", ondelete="CASCADE"), nullable=False, index=True)


projects = Table(
    "projects",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    required("title", Text),
    required("created", Moment),
    required("connected", Moment),
    required("labels", Shaped(tuple[Label, ...])),
    required("options", Shaped(Options)),
    required("attached", Boolean),
    Column("synced_to", Moment),
    required("revision", Integer),
    required("planned_revision", Integer),
    required("trained_revision", Integer),
    required("round", Integer),
    Column("waiting_reason", Text),
    Column("published", Text),
    required("pinned", Boolean),
    required("retrain_requested", Boolean),
    Column("pay_closed", Moment),
    Column("text_key", Text),
    Column("new_text_key", Text),
    required("former_labels", Shaped(tuple[Label, ...])),
    required("renames", Shaped(tuple[Rename, ...])),
    required("dropped_labels", Shaped(Mapping[str, int])),
    required("new_links", Shaped(tuple[str, ...])),
)

users = Table(
    "users",
    metadata,
    project_id(primary_key=True),
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("joined", Moment, primary_key=True),
    required("name", Text),
)

members = Table(
    "members",
    metadata,
    project_id(primary_key=True),
    Column("name", Text, primary_key=True),
    required("rates", Shaped(tuple[Rate, ...])),
    Column("capacity", Integer),
    required("away", Boolean),
    required("idle", Boolean, key="inactive"),
    Column("view_id", Integer),
)

notes = _keyed(
    "notes",
    required("id", Text),
    required("digest", String(32)),
    Column("group", Text),
    required("imported", Boolean),
    required("role", choice(Role)),
    required("held", Boolean),
    Column("trouble", choice(Trouble)),
    Column("origin", Integer),
    required("wants_second_opinion", Boolean),
    Column("trusted_at", Moment),
    Column("trusted_source", choice(Source)),
    required("opinions", Integer),
    Column("doubt", choice(ReviewReason), key="review_reason"),
    required("doubt_weight", Double, key="review_weight"),
    required("priority", Double),
    Column("scored_by", Text),
    Column("hinted_by", Text, key="pre_annotated_by"),
    Column("eligible", Shaped(tuple[str, ...])),
    Column("spans", Shaped(Spans)),
    Column("hint", Shaped(PreAnnotation), key="pre_annotation"),
    required("extra", Shaped(Mapping[str, Any])),
    required("task_data", Shaped(Mapping[str, Any])),
    required("text", Text),
    UniqueConstraint("project_id", "id"),
    Index(None, "project_id", "digest"),
    Index(None, "project_id", "role", "opinions", "trusted_at", "held"),
    Index(None, "project_id", "review_reason", "review_weight"),
    Index(None, "project_id", "held"),
    Index(None, "project_id", "trouble"),
)

answers = _keyed(
    "answers",
    _part_of("note_key", "notes"),
    required("moment", Moment),
    required("source", choice(Source)),
    Column("actor", Text),
    Column("spans", Shaped(Spans)),
)

tasks = Table(
    "tasks",
    metadata,
    project_id(primary_key=True),
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("note_key", ForeignKey("notes.key", ondelete="SET NULL"), index=True),
    required("assignee", Text),
    Column("rank", Integer),
    required("submissions", Integer),
    required("skips", Integer),
    required("wants_hint", Boolean, key="wants_prediction"),
    Column("created", Moment),
    Column("updated", Moment),
    required("erased", Boolean),
    Index(None, "project_id", "updated"),
)

erasures = Table(
    "erasures",
    metadata,
    project_id(primary_key=True),
    Column("note_key", Integer, primary_key=True, autoincrement=False),
    required("digest", String(32)),
    Column("origin", Integer),
)

annotations = _keyed(
    "annotations",
    Column("note_key", ForeignKey("notes.key", ondelete="SET NULL")),
    required("annotator", Text),
    required("outcome", choice(Outcome)),
    required("flagged", Boolean),
    required("ground_truth", Boolean),
    required("presence", choice(Presence)),
    required("pending", Boolean),
    Column("digest", String(32)),
    Column("studio_id", Integer),
    Column("task_id", Integer),
    required("created", Moment),
    required("updated", Moment),
    Column("raw_seconds", Double),
    required("paid_seconds", Double),
    Column("hourly_rate", Double),
    Column("per_task", Double),
    required("amount", Double),
    required("spans", Shaped(Spans)),
    Column("shown", Shaped(Spans)),
    UniqueConstraint("note_key", "annotator"),
    Index(
        "ix_annotations_pay",
        "project_id",
        "annotator",
        "outcome",
        "updated",
        "amount",
        "raw_seconds",
        "paid_seconds",
    ),
    Index(None, "project_id", "task_id"),
    Index(None, "project_id", "presence"),
    Index(None, "project_id", "pending"),
)

submissions = _keyed(
    "submissions",
    _part_of("note_key", "notes"),
    required("annotation_key", Integer),
    required("digest", String(32)),
    required("skipped", Boolean),
    required("created", Moment),
    required("updated", Moment),
    Column("seconds", Double),
    Column("result", Shaped(Any)),
)

payments = _keyed(
    "payments",
    _part_of("annotation_key", "annotations"),
    required("is_edit", Boolean),
    required("worked", Moment),
    required("booked", Moment),
    required("raw_seconds", Double),
    required("paid_seconds", Double),
    Column("hourly_rate", Double),
    Column("per_task", Double),
    required("amount", Double),
)

assignments = _keyed(
    "assignments",
    _part_of("note_key", "notes"),
    required("annotator", Text),
    required("purpose", choice(Purpose)),
    required("state", choice(State)),
    required("round", Integer),
    required("estimated_cost", Double),
    Column("usual_cost", Double),
    Column("assigned_by", Text),
    Column("task_id", Integer),
    required("created", Moment),
    Column("closed", Moment),
    required("reason", Text),
    required("evidence", Shaped(Evidence)),
    Index(None, "project_id", "state"),
    Index(None, "project_id", "annotator", "state", "purpose", "round"),
)

model_versions = _keyed(
    "model_versions",
    required("name", Text),
    required("created", Moment),
    required("fingerprint", String(32)),
    required("pre_annotator", Text),
    required("notes", Integer),
    required("entities", Integer),
    required("spent", Double),
    required("seconds", Double),
    Column("scoring", choice(Scoring)),
    Column("scored_notes", Integer),
    Column("f1_lower_bound", Double),
    required("rejected", Boolean),
    required("pruned", Boolean),
    Column("scores", Shaped(Scores)),
    Column("pre_annotator_scores", Shaped(Scores)),
    UniqueConstraint("project_id", "name"),
)

terms = Table(
    "terms",
    metadata,
    project_id(primary_key=True),
    Column("term", Text, primary_key=True),
    required("label", Text),
)

activities = Table(
    "activities",
    metadata,
    project_id(primary_key=True),
    Column("lane", choice(WorkerKind), key="kind", primary_key=True),
    required("step", choice(Step)),
    required("done", Integer),
    required("total", Integer),
    required("updated", Moment),
    Column("error", Text),
)

audit_entries = _keyed(
    "audit_entries",
    required("moment", Moment),
    required("actor", Text),
    required("action", Text),
    required("detail", Shaped(Mapping[str, Any])),
    Index(None, "project_id", "key"),
)

mappings.map_imperatively(Project, projects)
mappings.map_imperatively(Member, members)
mappings.map_imperatively(User, users)
mappings.map_imperatively(Note, notes)
mappings.map_imperatively(Answer, answers)
mappings.map_imperatively(Task, tasks)
mappings.map_imperatively(Annotation, annotations)
mappings.map_imperatively(Erasure, erasures)
mappings.map_imperatively(RawSubmission, submissions)
mappings.map_imperatively(Payment, payments)
mappings.map_imperatively(Assignment, assignments)
mappings.map_imperatively(ModelVersion, model_versions)
mappings.map_imperatively(Activity, activities)
mappings.map_imperatively(AuditEntry, audit_entries)
