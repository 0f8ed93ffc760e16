"""Importing notes and their answers: nothing of a corpus that is refused, and nothing twice."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, replace
from functools import partial

from cqaal.corpus.documents import Document, Holdout
from cqaal.domain.conflicts import Conflicts, OnClash, OnConflict
from cqaal.domain.imports import Import, ImportResult
from cqaal.domain.project import Project
from cqaal.domain.text import digest_of
from cqaal.progress import Progress, unwatched
from cqaal.services.context import ProjectContext
from cqaal.services.importing.clashes import withdraw_replaced
from cqaal.services.importing.journal import Journal
from cqaal.services.importing.merging import checked_findings, merge_batch
from cqaal.services.importing.staging import NOTES_AT_ONCE, StagedNotes, check_storable, staged
from cqaal.store.repository import Repository


@dataclass(frozen=True, slots=True)
class ImportChoices:
    name: str = ""  # of the file
    evaluation: bool = False  # the notes are kept for scoring only
    on_conflict: OnConflict = OnConflict.REFUSE
    on_clash: OnClash = OnClash.REFUSE
    replaces_earlier: bool = False  # what earlier files of this name had, and this one lacks, goes


@dataclass(slots=True)
class Outlook:
    """What an import would do."""

    result: ImportResult
    conflicts: Conflicts
    lacking: int  # notes from earlier files of this name


def import_notes(
    context: ProjectContext,
    actor: str,
    documents: Iterable[Document],
    choices: ImportChoices = ImportChoices(),
    progress: Progress = unwatched,
) -> Import:
    """Add what is new.

    An annotation never replaces another, and a model's output or an unsettled merge is not an
    answer. A large corpus is stored a batch at a time, so an import that was killed goes on when
    repeated.
    """
    record = Import(name=choices.name, actor=actor, moment=context.now(), result=ImportResult())
    with _staged(context, documents, choices) as waiting:
        if waiting.count > NOTES_AT_ONCE:
            _rehearse(context, waiting, choices, only_known=True).conflicts.check()
        lacking, done = _earlier_notes(context, choices) if choices.replaces_earlier else set(), 0
        for batch in context.in_turns(waiting.batches()):
            with context.changing() as repo:
                if not (stored := done and repo.imports.get(record.key)):
                    repo.add(stored := record)
                record, result, journal = stored, replace(stored.result), Journal()
                conflicts = Conflicts(choices.on_conflict, choices.on_clash)
                merge_batch(context, repo, actor, batch, result, conflicts, journal)
                conflicts.check()
                lacking -= journal.met
                if (done := done + len(batch)) == waiting.count:
                    result.replaced += withdraw_replaced(repo, lacking, journal)
                    _audit(context, repo, actor, result, choices)
                journal.store(repo, record)
                record.result = result
            progress(done, waiting.count)
    return record


def rehearse_import(
    context: ProjectContext,
    documents: Iterable[Document],
    choices: ImportChoices,
    progress: Progress = unwatched,
) -> Outlook:
    """Nothing is stored. What would be refused is listed in the conflicts."""
    with _staged(context, documents, choices) as waiting:
        return _rehearse(context, waiting, choices, progress=progress)


def keep_warnings(context: ProjectContext, record: Import) -> None:
    with context.writing() as repo:
        if stored := repo.imports.get(record.key):
            stored.warnings = record.warnings


def _staged(
    context: ProjectContext, documents: Iterable[Document], choices: ImportChoices
) -> AbstractContextManager[StagedNotes]:
    project = context.read(lambda repo: repo.project)
    return staged(_checked(each, project, choices.evaluation) for each in documents)


def _earlier_notes(context: ProjectContext, choices: ImportChoices) -> set[int]:
    return context.read(lambda repo: repo.imports.notes_from(choices.name))


def _audit(
    context: ProjectContext,
    repo: Repository,
    actor: str,
    done: ImportResult,
    choices: ImportChoices,
) -> None:
    usual = ("added", "known", "trusted", "annotations")
    counts = {name: n for name, n in asdict(done).items() if n or name in usual}
    context.audit(repo, actor, "import", **counts, evaluation=choices.evaluation)


def _checked(document: Document, project: Project, evaluation: bool) -> Document:
    check_storable(document)
    for findings in filter(None, (document.answer, *document.opinions.values())):
        checked_findings(findings, document, project)
    return replace(document, role=Holdout.EVALUATION) if evaluation else document


def _rehearse(
    context: ProjectContext,
    waiting: StagedNotes,
    choices: ImportChoices,
    *,
    only_known: bool = False,  # no other note can cause a refusal
    progress: Progress = unwatched,
) -> Outlook:
    result, conflicts = ImportResult(), Conflicts(choices.on_conflict, choices.on_clash)
    lacking, done = set() if only_known else _earlier_notes(context, choices), 0
    for batch in waiting.batches():
        own, journal = Conflicts(choices.on_conflict, choices.on_clash), Journal()
        if notes := context.read(partial(_known, documents=batch)) if only_known else batch:
            with context.rehearsing() as repo:
                merge_batch(context, repo, "", notes, result, own, journal)
            if done + len(batch) < waiting.count:
                context.services.store.let_others_write()
        for kind in ("texts", "answers", "roles"):
            getattr(conflicts, kind).extend(getattr(own, kind))
        lacking -= journal.met
        progress(done := done + len(batch), waiting.count)
    result.replaced += len(lacking) * choices.replaces_earlier
    return Outlook(result, conflicts, len(lacking))


def _known(repo: Repository, documents: list[Document]) -> list[Document]:
    ids = repo.notes.by_ids({each.id for each in documents})
    texts = {note.text for note in repo.notes.by_digests({digest_of(e.text) for e in documents})}
    return [each for each in documents if each.id in ids or each.text in texts]
