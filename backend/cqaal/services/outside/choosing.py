"""A manager's choice of sources, and drafts from a file."""

from collections.abc import Sequence
from dataclasses import replace

from cqaal.corpus import Document, Findings
from cqaal.corpus.formats.status import CONFIDENCES
from cqaal.corpus.passages import put_together
from cqaal.domain.activity import WorkerKind
from cqaal.domain.drafts import SourceReport
from cqaal.domain.pre_annotation import PreAnnotation
from cqaal.errors import InputError
from cqaal.services.briefs import check_models
from cqaal.services.context import ProjectContext
from cqaal.services.drafts import pass_drafts_on, store_drafts
from cqaal.services.importing import ImportResult, checked_findings, import_notes, under_known_ids
from cqaal.services.setup import set_options
from cqaal.sources.interface import FILE, UNSTATED_CONFIDENCE, LabelMap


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
    context: ProjectContext, actor: str, documents: Sequence[Document], name: str
) -> tuple[ImportResult, int]:
    """Add the notes, unlabelled, with their entities as pre-annotations. Also says for how many."""
    source, project = f"{FILE}{name}", context.read(lambda repo: repo.project)
    marked = [(note, put_together(note).marked) for note in documents]
    drafts = [
        _draft(n, checked_findings(found, n, project)) if found else None for n, found in marked
    ]
    if not any(drafts):
        raise InputError("no note has entities to take as a draft")
    bare = [
        replace(
            note.with_untrusted(None).with_opinions({}),
            passages=(),
            extra={key: value for key, value in note.extra.items() if key != CONFIDENCES},
        )
        for note in documents
    ]
    result = import_notes(context, actor, bare)
    with context.changing() as repo:
        ids = [note.id for note in under_known_ids(repo, bare)]
        notes = repo.notes.by_ids(ids)
        marks = {notes[i].key: d for i, d in zip(ids, drafts, strict=True) if d and i in notes}
        store_drafts(repo, source, marks)
        by_key = {note.key: note for note in notes.values()}
        for key, passages in repo.passages.of_notes(marks).items():
            pass_drafts_on(repo, by_key[key], passages)
        others = (each for each in repo.project.source_reports if each.name != source)
        repo.project.source_reports = (*others, SourceReport(source, context.now().isoformat()))
        context.audit(repo, actor, "import-drafts", source=source, count=len(marks))
    return result, len(marks)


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
