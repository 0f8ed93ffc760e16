"""A project's model versions, what its training is doing, and where the model in use errs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cqaal.domain.activity import Activity, WorkerKind
from cqaal.domain.mistakes import label_of
from cqaal.domain.notes import Note
from cqaal.domain.retention import best_of
from cqaal.domain.versions import Mistake, ModelVersion
from cqaal.services.context import ProjectContext
from cqaal.store.paging import Page


@dataclass(frozen=True, slots=True)
class Models:
    page: Page[ModelVersion]
    in_use: ModelVersion | None
    best: ModelVersion | None  # of those that still have their files
    training: Activity | None
    mistakes: Mapping[str, Sequence[tuple[Mistake, Note]]]  # of the one in use, by label


def read_models(context: ProjectContext, number: int, *, only_stored: bool) -> Models:
    with context.reading() as repo:
        name = repo.project.published
        in_use = repo.versions.named(name) if name else None
        examples = in_use.mistakes if in_use else ()
        notes = repo.notes.by_keys({each.note_key for each in examples})
        mistakes: dict[str, list[tuple[Mistake, Note]]] = {}
        for each in sorted(examples, key=lambda each: each.kind):
            if note := notes.get(each.note_key):
                label = repo.project.current_name(label_of(each))
                mistakes.setdefault(label, []).append((each, note))
        return Models(
            repo.reports.versions(number, only_stored=only_stored),
            in_use,
            best_of([each for each in repo.versions.stored() if not each.rejected]),
            repo.activities().get(WorkerKind.TRAINING),
            mistakes,
        )
