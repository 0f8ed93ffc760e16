"""How long each of the manager's pages takes to serve, in a large project of invented records.

The application runs in this process on the real store. Label Studio is stood in for, so the
three pages that ask it something take its time on top.
"""

import random
import statistics
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated
from unittest.mock import Mock

import typer

from cqaal.auth.accounts import Accounts
from cqaal.corpus import Document, Findings, score_spans
from cqaal.corpus.invented import LABELS, invented_notes
from cqaal.domain.accounts import Access
from cqaal.domain.activity import AuditEntry
from cqaal.domain.annotations import Annotation
from cqaal.domain.assignments import Assignment, State
from cqaal.domain.labels import Label
from cqaal.domain.notes import Note
from cqaal.domain.options import Options
from cqaal.domain.people import Member, Rate
from cqaal.domain.project import Project
from cqaal.domain.records import Record
from cqaal.domain.review import reassess
from cqaal.domain.versions import ModelVersion, Scoring
from cqaal.labelstudio.state import LabelStudioUser
from cqaal.planning.jobs import Candidate, Evidence, Reason
from cqaal.reports.review import review_list
from cqaal.services.context import Services
from cqaal.services.team_report import refresh_team_report
from cqaal.services.wiring import build_services
from cqaal.settings import Settings
from cqaal.store.repository import Repository
from cqaal.web import create_app

NOW = datetime.now(UTC)
BEGAN = NOW - timedelta(days=100)
QUEUE_LENGTH = 10
VERSIONS = 500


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
    return label_studio


def paths(services: Services, person: str) -> list[str]:
    to_review = review_list(services.context(1), None, 1).page.rows[0]
    last = "page=1000000"
    pages = [
        "",
        "/assignments",
        f"/assignments?state=&{last}",
        f"/assignments?state=done&purpose=label&{last}",
        f"/assignments?state=&annotator={person}",
        "/assignments?state=&round=7",
        "/assignments?state=withdrawn",
        "/assignments/1",
        "/review",
        f"/review?{last}",
        f"/review/{to_review.key}",
        "/team",
        "/models",
        "/export",
        f"/audit?{last}",
        *(f"/setup/{tab}" for tab in ("rules", "team", "notes", "gold", "labels", "guidelines")),
        f"/setup/team/member?name={person}",
    ]
    return ["/projects", "/accounts", *(f"/projects/1{page}" for page in pages)]


def main(
    notes: int = 100_000,
    annotators: int = 50,
    labelled: Annotated[float, typer.Option(help="The share of the notes that is done.")] = 0.9,
    requests: Annotated[int, typer.Option(help="For each page, after a first one.")] = 10,
    home: Annotated[Path | None, typer.Option(help="Keep the project here, to use again.")] = None,
) -> None:
    people = [f"annotator{number}@example.org" for number in range(annotators)]
    label_studio = stand_in_for_label_studio(people)
    with tempfile.TemporaryDirectory() as scratch:
        # Never the database that the environment names.
        settings = Settings(home=home or Path(scratch), database_url=None, redis_url=None)
        services = replace(build_services(settings), label_studio=lambda: label_studio)
        if not services.store.projects():
            Accounts(services).add("maria", "an invented password", Access.MANAGER, "benchmark")
            fill(services, notes, people, labelled)
        client = create_app(settings, services).test_client()
        with client.session_transaction() as session:
            session["login"] = Accounts(services).log_in("maria", "an invented password", "")

        print("| Page | First (ms) | Median | Slowest | Median CPU |\n|---|---|---|---|---|")
        for path in paths(services, people[0]):
            wall, cpu = [], []
            for _ in range(requests + 1):
                started, used = time.perf_counter(), time.process_time()
                if (status := client.get(path).status_code) != 200:
                    raise SystemExit(f"{path} answered {status}")
                wall.append(1000 * (time.perf_counter() - started))
                cpu.append(1000 * (time.process_time() - used))
            figures = (
                wall[0],
                statistics.median(wall[1:]),
                max(wall[1:]),
                statistics.median(cpu[1:]),
            )
            print(f"| `{path}` | {' | '.join(f'{figure:.0f}' for figure in figures)} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
