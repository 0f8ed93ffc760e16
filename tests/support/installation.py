"""An installation that has been in use for a while, made without Label Studio."""

from datetime import UTC, datetime

from sqlalchemy import select

from cqaal.auth.accounts import Accounts
from cqaal.corpus import Document, Findings, Span
from cqaal.domain.accounts import Access
from cqaal.domain.annotations import Annotation
from cqaal.domain.labels import Label
from cqaal.domain.model_set import ModelSet
from cqaal.domain.project import Project
from cqaal.domain.versions import ModelVersion
from cqaal.services.importing import import_notes
from cqaal.services.training.pruning import prune
from cqaal.services.wiring import build_services
from cqaal.store.tables import metadata
from cqaal.taggers import Dictionary

PROJECT = 7
MOMENT = datetime(2026, 3, 4, 5, 6, 7, 890123, tzinfo=UTC)
TEXTS = ("患者头痛三天", "🤒 fever\r\nsince Monday ", "no complaints", "to be erased")


def used_installation(settings):
    """Its project has notes, a paid annotation, a model, and a manager's account."""
    services = build_services(settings)
    labels = (Label("symptom", "Symptom"),)
    services.store.add_project(
        Project(id=PROJECT, title="Ward 5", created=MOMENT, connected=MOMENT, labels=labels)
    )
    context = services.context(PROJECT)
    notes = [Document(f"n{number}", text) for number, text in enumerate(TEXTS)]
    import_notes(context, "test", notes)
    with context.writing() as repo:
        first, *_, last = sorted(note.key for note in repo.notes.waiting(len(TEXTS)))
        repo.notes.erase([last])
        repo.add(
            Annotation(
                note_key=first,
                annotator="ana@example.org",
                findings=Findings((Span(2, 4, "symptom"),)),
                created=MOMENT,
                updated=MOMENT,
                amount=0.1 + 0.2,
            )
        )
    publish(context, "v1-first")
    Accounts(services).add("manager", "a long password", Access.MANAGER, actor="test")
    settings.reveal("secret")
    return context


def publish(context, name):
    models = ModelSet(dictionary=Dictionary({"fever": "symptom"}))
    context.services.models.save(PROJECT, name, models)
    with context.writing() as repo:
        repo.add(ModelVersion(name=name, created=MOMENT, fingerprint="", pre_annotator=""))
        repo.project.published = name
    prune(context, set())


def all_rows(services):
    with services.store.snapshot() as session:
        return {
            table.name: session.execute(select(table).order_by(*table.primary_key)).all()
            for table in metadata.sorted_tables
        }
