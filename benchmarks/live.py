"""What the benchmarks of a live project share."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from cqaal.corpus import Document, Span
from cqaal.corpus.invented import invented_notes
from cqaal.domain.activity import Step, WorkerKind
from cqaal.domain.people import Member, Rate
from cqaal.domain.project import Project
from cqaal.labelstudio.label_config import parse_label_config, ready_config
from cqaal.services.context import ProjectContext, Services

_PARTS_OF_A_NOTE = 3


def long_notes(count: int, seed: int = 0) -> list[Document]:
    """Invented Chinese notes of about 250 characters, with their answers."""
    parts = invented_notes(count * _PARTS_OF_A_NOTE, "zh", seed)
    starts = range(0, len(parts), _PARTS_OF_A_NOTE)
    return [_joined(parts[start : start + _PARTS_OF_A_NOTE]) for start in starts]


def project_without_a_studio(services: Services, annotators: int = 0) -> ProjectContext:
    """Fitting, planning and the protocol routes need only our own store."""
    now, labels = services.now(), parse_label_config(ready_config("clinical")).labels
    services.store.add_project(Project(id=1, title="", created=now, connected=now, labels=labels))
    context = services.context(1)
    with context.changing() as repo:
        for number in range(annotators):
            repo.add(Member(name=f"{number}@example.org", rates=(Rate(now, 60 + number),)))
    return context


@contextmanager
def always_fitting(context: ProjectContext) -> Iterator[list[bool]]:
    """Ask for one fit from scratch after another. The list says, twice a second, if one runs."""
    stopping, samples = threading.Event(), list[bool]()

    def insist() -> None:
        while not stopping.wait(0.5):
            with context.writing() as repo:
                repo.project.retrain_requested = True
                activity = repo.activities().get(WorkerKind.TRAINING)
            samples.append(activity is not None and activity.step is Step.TRAINING)
            context.enqueue(WorkerKind.TRAINING)

    thread = threading.Thread(target=insist)
    thread.start()
    try:
        yield samples
    finally:
        stopping.set()
        thread.join()


def _joined(parts: Sequence[Document]) -> Document:
    text, spans = "", list[Span]()
    for part in parts:
        spans += (Span(len(text) + s.start, len(text) + s.end, s.label) for s in part.spans or ())
        text += part.text
    return Document(parts[0].id, text, tuple(spans))
