"""Importing a file, and seeing first what that would do. The pages and the command share this."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from cqaal.corpus import Document, Spans
from cqaal.corpus.formats import ReadOptions, Rule, Summary
from cqaal.corpus.formats.outline import headings_of, places_of
from cqaal.corpus.passages import put_together
from cqaal.domain.conflicts import OnClash, OnConflict
from cqaal.domain.imports import Import, ImportResult
from cqaal.errors import BadRecordsError, InputError
from cqaal.progress import Progress, counted, unwatched
from cqaal.services.context import ProjectContext
from cqaal.services.importing.adding import (
    ImportChoices,
    import_notes,
    keep_warnings,
    rehearse_import,
)
from cqaal.services.importing.as_drafts import import_drafts, rehearse_drafts
from cqaal.services.importing.staging import read_for_import

LISTED = 20  # of each kind of trouble
_SHOWN_NOTES, _SHOWN_CHARACTERS, _SHOWN_LABELS = 5, 600, 100


@dataclass(frozen=True, slots=True)
class FileImport:
    reading: ReadOptions = field(default_factory=ReadOptions)
    choices: ImportChoices = field(default_factory=ImportChoices)
    as_drafts: bool = False


@dataclass(frozen=True, slots=True)
class Sample:
    """The start of a note, as it will be read."""

    id: str
    group: str | None
    text: str
    length: int
    spans: Spans | None


@dataclass(slots=True)
class Preview:
    """It holds note text."""

    headings: list[str] = field(default_factory=list)
    labels: Mapping[str, int] = field(default_factory=dict)  # as the file has them
    samples: list[Sample] = field(default_factory=list)
    problem: str | None = None  # why nothing can be imported
    bad_records: list[str] = field(default_factory=list)
    bad_count: int = 0
    warnings: list[str] = field(default_factory=list)
    result: ImportResult = field(default_factory=ImportResult)
    clashes: Mapping[str, str] = field(default_factory=dict)  # the first few ids, with their places
    answers: list[str] = field(default_factory=list)  # the ids of those that would change
    roles: list[str] = field(default_factory=list)
    lacking: int = 0

    def is_ready(self, choices: ImportChoices) -> bool:
        """Whether nothing is left to choose."""
        has_conflicts = (self.answers or self.roles) and choices.on_conflict is OnConflict.REFUSE
        has_clashes = self.result.clashes and choices.on_clash is OnClash.REFUSE
        return not (self.problem or has_conflicts or has_clashes)


def import_file(
    context: ProjectContext,
    actor: str,
    path: Path,
    wanted: FileImport,
    summary: Summary,
    progress: Progress = unwatched,
) -> Import:
    notes = _notes(context, path, wanted, summary, progress)
    add = import_drafts if wanted.as_drafts else import_notes
    record = add(context, actor, notes, wanted.choices, progress)
    record.warnings = (*summary.bad_records[:LISTED], *warnings_of(wanted, summary))
    keep_warnings(context, record)
    return record


def preview_file(
    context: ProjectContext, path: Path, wanted: FileImport, progress: Progress = unwatched
) -> Preview:
    """A file that cannot be imported still shows its columns and labels, which may be the cure."""
    preview, summary = Preview(headings_of(path, wanted.reading)), Summary()
    notes = _sampled(_notes(context, path, wanted, summary, progress), preview.samples)
    try:
        rehearse = rehearse_drafts if wanted.as_drafts else rehearse_import
        outlook = rehearse(context, notes, wanted.choices, progress)
    except BadRecordsError as error:
        preview.problem = error.problems[0]
    except InputError as error:
        preview.problem = str(error)
    else:
        conflicts = outlook.conflicts
        preview.result, preview.lacking = outlook.result, outlook.lacking
        preview.answers, preview.roles = conflicts.answers, conflicts.roles
        preview.clashes = places_of(path, wanted.reading, conflicts.texts[:LISTED])
    preview.labels = dict(summary.labels.most_common(_SHOWN_LABELS))
    preview.bad_records, preview.bad_count = summary.bad_records[:LISTED], summary.bad_count
    preview.warnings = warnings_of(wanted, summary)
    return preview


def warnings_of(wanted: FileImport, summary: Summary) -> list[str]:
    return summary.warnings(without=[Rule.MODEL_OUTPUT] * wanted.as_drafts)


def _notes(
    context: ProjectContext, path: Path, wanted: FileImport, summary: Summary, progress: Progress
) -> Iterator[Document]:
    if wanted.as_drafts and wanted.choices.evaluation:
        raise InputError("evaluation notes are never pre-annotated, so they take no drafts")
    labels = context.read(lambda repo: repo.project.label_spellings)
    options = replace(wanted.reading, labels=labels, expects_groups=True)
    yield from counted(read_for_import(path, options, summary), progress)


def _sampled(notes: Iterable[Document], samples: list[Sample]) -> Iterator[Document]:
    for note in notes:
        if len(samples) < _SHOWN_NOTES:
            text, whole = note.text[:_SHOWN_CHARACTERS], put_together(note)
            marked = whole.marked or next(iter(whole.opinions.values()), None)
            spans = tuple(s for s in marked.spans if s.end <= len(text)) if marked else None
            samples.append(Sample(note.id, note.group, text, len(note.text), spans))
        yield note
