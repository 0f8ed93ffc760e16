"""The tables behind `cqaal.domain`, with a column for each field. A change needs a migration."""

from typing import Any, get_type_hints

from sqlalchemy import (
    Column,
    ForeignKeyConstraint,
    Index,
    Integer,
    MetaData,
    PrimaryKeyConstraint,
    String,
    Table,
    Text,
    UniqueConstraint,
)
from sqlalchemy.orm import registry

from cqaal.domain.accounts import Account, Ticket
from cqaal.domain.activity import Activity, AuditEntry
from cqaal.domain.annotations import Annotation, RawSubmission
from cqaal.domain.assignments import Assignment
from cqaal.domain.background import BackgroundJob
from cqaal.domain.drafts import Draft
from cqaal.domain.imports import Import, ImportChange
from cqaal.domain.ledger import Payment
from cqaal.domain.notes import Answer, Erasure, Note, Task
from cqaal.domain.people import Member, User
from cqaal.domain.project import Project
from cqaal.domain.team_report import TeamReport
from cqaal.domain.versions import ModelVersion
from cqaal.store.columns import column_for

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)
_mappings = registry(metadata=metadata)


def _table(name: str, record: type, *parts: Any, **stored_names: str) -> Table:
    """A column among `parts` takes the place of its field's usual one."""
    given = {part.key for part in parts if isinstance(part, Column)}
    fields = {key: kind for key, kind in get_type_hints(record).items() if key not in given}
    columns = [column_for(key, kind, stored_names.get(key)) for key, kind in fields.items()]
    if "project_id" in fields:
        parts += (_refers("project_id", "projects.id"),)
    if "key" in fields:
        parts += (PrimaryKeyConstraint("key"),)
    # SQLite would otherwise reuse a deleted row's key.
    table = Table(name, metadata, *columns, *parts, sqlite_autoincrement="key" in fields)
    _mappings.map_imperatively(record, table)
    return table


def _refers(column: str, target: str, ondelete: str = "CASCADE") -> ForeignKeyConstraint:
    return ForeignKeyConstraint([column], [target], ondelete=ondelete)


def _part_of(column: str, table: str) -> tuple[ForeignKeyConstraint, Index]:
    return _refers(column, f"{table}.key"), Index(None, column)


def _identity(*columns: str) -> PrimaryKeyConstraint:
    return PrimaryKeyConstraint("project_id", *columns)


def _index(*columns: str, name: str | None = None) -> Index:
    return Index(name, "project_id", *columns)


def _digest(name: str = "digest", length: int = 32, *, nullable: bool = False) -> Column[str]:
    return Column(name, String(length), nullable=nullable)


accounts = _table("accounts", Account, PrimaryKeyConstraint("name"))
tickets = _table(
    "tickets",
    Ticket,
    Column("key", Integer, primary_key=True),
    _digest(length=64),
    _refers("account", "accounts.name"),
    Index(None, "digest"),
)
projects = _table("projects", Project, Column("id", Integer, primary_key=True, autoincrement=False))
users = _table("users", User, _identity("id", "joined"))
members = _table("members", Member, _identity("name"), inactive="idle")
notes = _table(
    "notes",
    Note,
    _digest(),
    UniqueConstraint("project_id", "id"),
    _index("digest"),
    _index(
        "role", "opinions", "trusted_at", "held", "parent_key", "passages", name="ix_notes_state"
    ),
    _index("review_reason", "review_weight"),
    _index("held"),
    _index("trouble"),
    _index("parent_key"),
    _index("passages"),
    _index("import_key"),
    _index("group"),
    _index("trusted_source", "trusted_at"),
    review_reason="doubt",
    review_weight="doubt_weight",
    pre_annotation="hint",
    pre_annotated_by="hinted_by",
)
answers = _table("answers", Answer, *_part_of("note_key", "notes"))
drafts = _table(
    "drafts", Draft, _refers("note_key", "notes.key"), UniqueConstraint("note_key", "source")
)
tasks = _table(
    "tasks",
    Task,
    _identity("id"),
    _refers("note_key", "notes.key", "SET NULL"),
    Index(None, "note_key"),
    _index("updated"),
    wants_prediction="wants_hint",
)
imports = _table("imports", Import)
import_changes = _table(
    "import_changes",
    ImportChange,
    *_part_of("import_key", "imports"),
    *_part_of("note_key", "notes"),
)
erasures = _table("erasures", Erasure, _digest(), _identity("note_key"))
_PAY = ("annotator", "outcome", "updated", "amount", "raw_seconds", "paid_seconds")
annotations = _table(
    "annotations",
    Annotation,
    _digest(nullable=True),
    _refers("note_key", "notes.key", "SET NULL"),
    UniqueConstraint("note_key", "annotator"),
    _index(*_PAY, name="ix_annotations_pay"),
    *map(_index, ("task_id", "presence", "pending")),
)
submissions = _table("submissions", RawSubmission, _digest(), *_part_of("note_key", "notes"))
payments = _table("payments", Payment, *_part_of("annotation_key", "annotations"))
assignments = _table(
    "assignments",
    Assignment,
    *_part_of("note_key", "notes"),
    _index("state"),
    _index("annotator", "state", "purpose", "round"),
)
model_versions = _table(
    "model_versions", ModelVersion, _digest("fingerprint"), UniqueConstraint("project_id", "name")
)
activities = _table("activities", Activity, _identity("kind"), kind="lane")
background_jobs = _table("background_jobs", BackgroundJob)
audit_entries = _table("audit_entries", AuditEntry, _index("key"))

# These have no record of their own.
terms = Table(
    "terms",
    metadata,
    Column("project_id", Integer, primary_key=True),
    Column("term", Text, primary_key=True),
    column_for("label", str),
    _refers("project_id", "projects.id"),
)
coded_terms = Table(
    "coded_terms",
    metadata,
    column_for("project_id", int),
    *(column_for(name, str) for name in ("term", "label", "code")),
    _refers("project_id", "projects.id"),
    Column("key", Integer, primary_key=True),
    _index("label"),
    sqlite_autoincrement=True,
)
team_reports = Table(
    "team_reports",
    metadata,
    Column("project_id", Integer, primary_key=True),
    column_for("report", TeamReport),
    _refers("project_id", "projects.id"),
)
