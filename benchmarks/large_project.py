"""A large project of invented records, for the benchmark of the pages."""

import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from unittest.mock import Mock

from cqaal.corpus import Document, Findings, score_spans
from cqaal.corpus.invented import LABELS, invented_notes
from cqaal.domain.activity import AuditEntry
from cqaal.domain.annotations import Annotation
from cqaal.domain.assignments import Assignment, State
from cqaal.domain.labels import Label
from cqaal.domain.notes import Note, Role
from cqaal.domain.options import Options
from cqaal.domain.people import Member, Rate
from cqaal.domain.project import Project
from cqaal.domain.records import Record
from cqaal.domain.review import reassess
from cqaal.domain.versions import ModelVersion, Scoring
from cqaal.labelstudio.state import LabelStudioUser
from cqaal.planning.jobs import Candidate, Evidence, Reason
from cqaal.services.context import Services
from cqaal.services.team_report import refresh_team_report
from cqaal.store.repository import Repository

NOW = datetime.now(UTC)
BEGAN = NOW - timedelta(days=100)
QUEUE_LENGTH = 10
VERSIONS = 500
GOLD_NOTES = 40


def fill(services: Services, count: int, people: list[str], labelled: float) -> None:
    """A tenth of the labelled notes have two annotations, which differ."""
    labels = tuple(Label(name, name) for name in LABELS)
    options = Options(budget=3.0 * count, currency="EUR")
    services.store.add_project(
        Project(
            id=1, title="Invented", created=BEGAN, connected=BEGAN, labels=labels, options=options
        )
    )
    documents, rng = invented_notes(count, "en"), random.Random(0)
    done = int(count * labelled)
    with services.store.writing(1) as repo:
        notes = [Note(id=each.id, text=each.text, group=each.group) for each in documents]
        repo.add(
            *notes, *(Member(name=name, rates=(Rate(BEGAN, 60),), view_id=1) for name in people)
        )
        records: list[Record] = []
        for index in range(min(done + QUEUE_LENGTH * len(people), count)):
            moment = BEGAN + (NOW - BEGAN) * min(index / done, 1)
            names = rng.sample(people, 2 if index % 10 == 0 and index < done else 1)
            records += _work(notes[index], documents[index], names, people, moment, index < done)
        repo.add(*records, *_versions(documents[:50], done))
        _audit(repo, notes[: done // 5])
        for note in notes[-GOLD_NOTES:]:
            note.role, note.findings = Role.GOLD, Findings()
    refresh_team_report(services.context(1))


def _work(
    note: Note, truth: Document, names: list[str], people: list[str], moment: datetime, done: bool
) -> list[Record]:
    rivals = tuple(Candidate(name, 0.9, 0.03, 1.5, 2.0) for name in [names[0], *people[:7]])
    evidence = Evidence(
        1.0, rivals, ((note.id, 0.8),) * 3, causes=(Reason.TEACHES, Reason.BEST_VALUE)
    )
    jobs = [
        Assignment(
            note_key=note.key,
            annotator=name,
            state=State.DONE if done else State.QUEUED,
            round=note.key // 50,
            estimated_cost=1.5,
            reason="The model is unsure of phrases here that are common in the pool.",
            evidence=evidence,
            created=moment,
        )
        for name in names
    ]
    annotations = [
        Annotation(
            note_key=note.key,
            annotator=name,
            findings=Findings((truth.spans or ())[position:]),
            shown=truth.spans,
            studio_id=note.key,
            created=moment,
            updated=moment,
            raw_seconds=90,
            paid_seconds=90,
            hourly_rate=60,
            amount=1.5,
        )
        for position, name in enumerate(names)
        if done
    ]
    reassess(note, annotations)
    return [*jobs, *annotations]


def _versions(documents: list[Document], labelled: int) -> Iterator[ModelVersion]:
    true = [each.spans or () for each in documents]
    for number in range(1, VERSIONS + 1):
        found = 25 + 24 * number // VERSIONS
        yield ModelVersion(
            name=f"v{number}",
            created=NOW,
            fingerprint="",
            pre_annotator="bigru-crf",
            spent=1.5 * labelled * number / VERSIONS,
            scores=score_spans(true, [spans if n < found else () for n, spans in enumerate(true)]),
            scoring=Scoring.EVALUATION,
            notes=labelled,
            scored_notes=len(true),
            f1_lower_bound=50.0,
        )


def _audit(repo: Repository, notes: list[Note]) -> None:
    details = ({"note": note.id, "count": 5} for note in notes)
    repo.add(*(AuditEntry(moment=NOW, actor="rui", action="settle", detail=d) for d in details))


def stand_in_for_label_studio(people: list[str]) -> Mock:
    label_studio = Mock()
    label_studio.projects.return_value = {1: "Invented"}
    label_studio.accounts.return_value = [
        LabelStudioUser(n, name, BEGAN) for n, name in enumerate(people)
    ]
    label_studio.open.return_value.overview = Mock(created=BEGAN, guidelines="")
    label_studio.open.return_value.drafted.return_value = set()
    label_studio.open.return_value.opened.return_value = set()
    return label_studio
