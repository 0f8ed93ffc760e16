"""Importing a file's entities as pre-annotations."""

from collections.abc import Iterable
from dataclasses import replace

from cqaal.corpus import Document, Findings
from cqaal.corpus.formats.status import CONFIDENCES
from cqaal.corpus.passages import put_together
from cqaal.domain.conflicts import Conflicts, OnClash, OnConflict
from cqaal.domain.drafts import SourceReport
from cqaal.domain.imports import Import
from cqaal.domain.pre_annotation import PreAnnotation
from cqaal.domain.project import Project
from cqaal.errors import InputError
from cqaal.progress import Progress, unwatched
from cqaal.services.context import ProjectContext
from cqaal.services.drafts import pass_drafts_on, store_drafts
from cqaal.services.importing.adding import ImportChoices, Outlook, import_notes, rehearse_import
from cqaal.services.importing.clashes import without_clashes
from cqaal.services.importing.journal import Journal
from cqaal.services.importing.merging import checked_findings, under_known_ids
from cqaal.services.importing.staging import staged
from cqaal.sources.interface import FILE, UNSTATED_CONFIDENCE
from cqaal.store.repository import Repository


def import_drafts(
    context: ProjectContext,
    actor: str,
    documents: Iterable[Document],
    choices: ImportChoices,
    progress: Progress = unwatched,
) -> Import:
    """Add the notes, unlabelled, with their entities as pre-annotations."""
    source, count = f"{FILE}{choices.name}", 0
    with staged(documents) as waiting:
        _count_drafts(context, waiting)
        record = import_notes(context, actor, map(_bare, waiting), choices, progress)
        for batch in context.in_turns(waiting.batches()):
            with context.writing() as repo:
                count += _store(repo, source, batch, choices.on_clash)
    with context.changing() as repo:
        others = (each for each in repo.project.source_reports if each.name != source)
        repo.project.source_reports = (*others, SourceReport(source, context.now().isoformat()))
        context.audit(repo, actor, "import-drafts", source=source, count=count)
        record = repo.imports.get(record.key) or record
        record.result = replace(record.result, drafts=count)
    return record


def rehearse_drafts(
    context: ProjectContext,
    documents: Iterable[Document],
    choices: ImportChoices,
    progress: Progress = unwatched,
) -> Outlook:
    with staged(documents) as waiting:
        count = _count_drafts(context, waiting)
        outlook = rehearse_import(context, map(_bare, waiting), choices, progress)
    outlook.result.drafts = count
    return outlook


def _count_drafts(context: ProjectContext, notes: Iterable[Document]) -> int:
    project = context.read(lambda repo: repo.project)
    if not (count := sum(_draft_of(note, project) is not None for note in notes)):
        raise InputError("no note has entities to take as a draft")
    return count


def _draft_of(note: Document, project: Project) -> PreAnnotation | None:
    found = put_together(note).marked
    return _draft(note, checked_findings(found, note, project)) if found else None


def _bare(note: Document) -> Document:
    extra = {key: value for key, value in note.extra.items() if key != CONFIDENCES}
    return replace(note.with_untrusted(None).with_opinions({}), passages=(), extra=extra)


def _store(repo: Repository, source: str, documents: list[Document], on_clash: OnClash) -> int:
    # Those that still clash were renamed or left out.
    choice = OnClash.RENAME if on_clash is OnClash.RENAME else OnClash.SKIP
    named = without_clashes(repo, documents, Conflicts(OnConflict.KEEP, choice), Journal())
    documents = under_known_ids(repo, named)
    notes = repo.notes.by_ids([each.id for each in documents])
    drafts = ((each.id, _draft_of(each, repo.project)) for each in documents)
    marks = {notes[id_].key: draft for id_, draft in drafts if draft and id_ in notes}
    store_drafts(repo, source, marks)
    by_key = {note.key: note for note in notes.values()}
    for key, passages in repo.passages.of_notes(marks).items():
        pass_drafts_on(repo, by_key[key], passages)
    return len(marks)


def _draft(note: Document, findings: Findings) -> PreAnnotation:
    given, spans = note.extra.get(CONFIDENCES), findings.spans
    is_usable = isinstance(given, list) and len(given) == len(spans)
    stated = (
        [c for c in given or () if type(c) in (int, float) and 0 <= c <= 1] if is_usable else []
    )
    confidences = stated if len(stated) == len(spans) else [UNSTATED_CONFIDENCE] * len(spans)
    return PreAnnotation(
        spans, tuple(map(float, confidences)), None if findings.is_flat else findings
    )
