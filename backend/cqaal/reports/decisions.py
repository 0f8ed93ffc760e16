"""What waits for a manager's decision."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cqaal.domain.annotations import Annotation
from cqaal.domain.ledger import amount_due
from cqaal.domain.notes import Note
from cqaal.domain.project import Project
from cqaal.services.context import ProjectContext
from cqaal.store.repository import Repository

_KINDS = {
    "text_field": "text field changed, so all is on hold",
    "missing": "annotations missing from Label Studio",
    "extra": "work that nobody planned",
    "withdrawn": "withdrawn notes",
    "labels": "labels that left the config",
    "links": "new links to send",
}


@dataclass(frozen=True, slots=True)
class Undecided:
    annotation: Annotation
    note: Note

    @property
    def due(self) -> float:
        return amount_due(self.annotation, self.note.text)


@dataclass(frozen=True, slots=True)
class Decisions:
    project: Project
    missing: Sequence[Undecided]
    extra: Sequence[Undecided]
    withdrawn: Sequence[Note]


def read_decisions(context: ProjectContext) -> Decisions:
    with context.reading() as repo:
        missing, extra = repo.annotations.missing(), repo.annotations.pending()
        notes = repo.notes.by_keys({each.note_key or 0 for each in (*missing, *extra)})
        return Decisions(
            repo.project,
            [Undecided(each, notes[each.note_key or 0]) for each in missing],
            [Undecided(each, notes[each.note_key or 0]) for each in extra],
            repo.notes.troubled(),
        )


def count_decisions(repo: Repository) -> dict[str, int]:
    """By kind, of the kinds that have any."""
    project, (missing, extra) = repo.project, repo.annotations.undecided()
    counts = {
        "text_field": int(project.new_text_key is not None),
        "missing": missing,
        "extra": extra,
        "withdrawn": sum(repo.notes.trouble_counts().values()),
        "labels": len(project.dropped_labels),
        "links": len(project.new_links),
    }
    return {kind: count for kind, count in counts.items() if count}


def describe_decisions(counts: Mapping[str, int]) -> str:
    return "To decide: " + "; ".join(f"{_KINDS[kind]} ({n})" for kind, n in counts.items())
