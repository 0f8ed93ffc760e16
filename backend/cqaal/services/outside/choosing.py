"""A manager's choice of sources, and drafts from a file."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from cqaal.corpus import Document, Findings
from cqaal.corpus.formats.status import CONFIDENCES
from cqaal.corpus.passages import put_together
from cqaal.domain.activity import WorkerKind
from cqaal.domain.drafts import SourceReport
from cqaal.domain.pre_annotation import PreAnnotation
from cqaal.domain.project import Project
from cqaal.errors import InputError
from cqaal.services.briefs import check_models
from cqaal.services.context import ProjectContext
from cqaal.services.drafts import pass_drafts_on, store_drafts
from cqaal.services.importing import ImportResult, checked_findings, import_notes, under_known_ids
from cqaal.services.setup import set_options
from cqaal.services.staging import staged
from cqaal.sources.interface import FILE, UNSTATED_CONFIDENCE, LabelMap
from cqaal.store.repository import Repository


def set_sources(
    context: ProjectContext, actor: str, names: Sequence[str], label_map: LabelMap
) -> None:
    spellings = context.read(lambda repo: repo.project.label_spellings)
    known = {spelling.casefold() for spelling in spellings}
    if unknown := [ours for _, ours in label_map if ours.casefold() not in known]:
        raise InputError(f"the project has no label {unknown[0]!r}")
    check_models(context, names, label_map)
    set_options(context, actor, sources=tuple(dict.fromkeys(names)), label_map=label_map)
    context.enqueue(WorkerKind.TRAINING)


def import_drafts(
    context: ProjectContext, actor: str, documents: Iterable[Document], name: str
) -> tuple[ImportResult, int]:
    """Add the notes, unlabelled, with their entities as pre-annotations. Also says for how many."""
    source, project = f"{FILE}{name}", context.read(lambda repo: repo.project)
    with staged(documents) as waiting:
        if not sum(_draft_of(note, project) is not None for note in waiting):
            raise InputError("no note has entities to take as a draft")
        result, count = import_notes(context, actor, map(_bare, waiting)), 0
        for batch in waiting.batches():
            with context.writing() as repo:
                count += _store(repo, source, batch)
    with context.changing() as repo:
        others = (each for each in repo.project.source_reports if each.name != source)
        repo.project.source_reports = (*others, SourceReport(source, context.now().isoformat()))
        context.audit(repo, actor, "import-drafts", source=source, count=count)
    return result, count


def _draft_of(note: Document, project: Project) -> PreAnnotation | None:
    found = put_together(note).marked
    return _draft(note, checked_findings(found, note, project)) if found else None


def _bare(note: Document) -> Document:
    extra = {key: value for key, value in note.extra.items() if key != CONFIDENCES}
    return replace(note.with_untrusted(None).with_opinions({}), passages=(), extra=extra)


def _store(repo: Repository, source: str, documents: list[Document]) -> int:
    ids = [note.id for note in under_known_ids(repo, documents)]
    notes, drafts = repo.notes.by_ids(ids), (_draft_of(each, repo.project) for each in documents)
    marks = {notes[i].key: d for i, d in zip(ids, drafts, strict=True) if d and i in notes}
    store_drafts(repo, source, marks)
    by_key = {note.key: note for note in notes.values()}
    for key, passages in repo.passages.of_notes(marks).items():
        pass_drafts_on(repo, by_key[key], passages)
    return len(marks)


def remove_drafts(context: ProjectContext, actor: str, source: str) -> None:
    with context.changing() as repo:
        repo.drafts.forget(source)
        reports = repo.project.source_reports
        repo.project.source_reports = tuple(each for each in reports if each.name != source)
        context.audit(repo, actor, "remove-drafts", source=source)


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
