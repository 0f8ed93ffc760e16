"""Merging one batch of a file's notes and answers into the project."""

from collections import defaultdict
from dataclasses import replace
from datetime import datetime

from cqaal.corpus import Findings
from cqaal.corpus.documents import Document, Holdout
from cqaal.corpus.formats import content_id
from cqaal.domain.annotations import Annotation, Outcome
from cqaal.domain.conflicts import ClashError, Conflicts, OnClash
from cqaal.domain.holdout import hold_out, holdout_of
from cqaal.domain.imports import ImportResult
from cqaal.domain.notes import Answer, Note, Role, Source
from cqaal.domain.project import Project
from cqaal.domain.review import reassess
from cqaal.domain.text import digest_of
from cqaal.domain.trust import set_answer
from cqaal.errors import InputError
from cqaal.services.context import ProjectContext
from cqaal.services.cutting import import_passages
from cqaal.services.importing.clashes import without_clashes
from cqaal.services.importing.journal import Journal
from cqaal.store.repository import Repository


def merge_batch(
    context: ProjectContext,
    repo: Repository,
    actor: str,
    documents: list[Document],
    result: ImportResult,
    conflicts: Conflicts,
    journal: Journal,
) -> None:
    documents = under_known_ids(repo, without_clashes(repo, documents, conflicts, journal))
    notes, new_ids, has_new_patients = _find_or_add(repo, documents, journal)
    result.clashes += len(conflicts.texts)
    result.replaced += len(conflicts.texts) * (conflicts.on_clash is OnClash.REPLACE)
    result.added += len(new_ids)
    result.known += len(documents) - len(new_ids)
    result.set_aside += _set_roles(repo, documents, notes, new_ids, conflicts, has_new_patients)
    parts = [*zip(documents, notes, strict=True), *import_passages(context, repo, documents, notes)]
    _add_answers(repo, actor, parts, context.now(), result, conflicts, journal)
    if any(each.passages for each in documents):
        repo.notes.set_relatives_aside()
    if conflicts.file_wins:
        result.answers_replaced += len(conflicts.answers)
        result.roles_changed += len(conflicts.roles)
    else:
        result.kept += len({*conflicts.answers, *conflicts.roles})


def under_known_ids(repo: Repository, documents: list[Document]) -> list[Document]:
    """A note may have come before under an id from its text, without its patient or its id."""
    known = repo.notes.by_ids({each.id for each in documents})
    new = [each for each in documents if each.id not in known]
    earlier = repo.notes.by_ids(
        {content_id(e.text, group) for e in new for group in {None, e.group}}
    )
    taken, found = {each.id for each in documents}, []
    for each in documents:
        ids = (
            ()
            if each.id in known or not earlier
            else (content_id(each.text, g) for g in (each.group, None))
        )
        note = next((earlier[i] for i in ids if i in earlier and i not in taken), None)
        if note and note.group in (None, each.group) and _was_unnamed(each, note):
            taken.add(note.id)
            found.append(replace(each, id=note.id))
        else:
            found.append(each)
    return found


def _was_unnamed(document: Document, note: Note) -> bool:
    """Whether it has no id of its own, or has it from a column that was then only kept."""
    is_kept = document.id in map(str, note.extra.values())
    return is_kept or document.id == content_id(document.text, document.group)


def _find_or_add(
    repo: Repository, documents: list[Document], journal: Journal
) -> tuple[list[Note], set[str], bool]:
    """A note for each document, the new ones' ids, and whether a known one's patient is new."""
    by_id = repo.notes.by_ids({document.id for document in documents})
    new_texts = {digest_of(document.text) for document in documents if document.id not in by_id}
    from_studio = defaultdict(list)
    for note in repo.notes.by_digests(new_texts):
        if not note.imported and note.id not in by_id:
            from_studio[note.text].append(note)
    added, groups = [], {note.key: note.group for note in by_id.values()}
    for document in documents:
        if document.id not in by_id and from_studio.get(document.text):
            # The same note, which reached Label Studio first and gets its own name only now.
            by_id[document.id] = from_studio[document.text].pop(0)
        elif document.id not in by_id:
            by_id[document.id] = Note(id=document.id, text=document.text)
            added.append(by_id[document.id])
            journal.added.add(by_id[document.id])
        journal.watch(by_id[document.id])
        _describe(by_id[document.id], document)
    repo.add(*added)
    notes, new_ids = [by_id[document.id] for document in documents], {note.id for note in added}
    return notes, new_ids, any(n.group != groups.get(n.key) for n in notes if n.id not in new_ids)


def _describe(note: Note, document: Document) -> None:
    if note.text != document.text:
        raise ClashError([document.id])
    note.id, note.imported = document.id, True
    if note.replaced:
        note.replaced = note.held = False
    place = {"parent": document.parent, "offset": document.offset}
    note.extra = {
        **note.extra,
        **document.extra,
        **(place if document.parent and not note.parent_key else {}),
    }
    if document.group is not None and (note.group is None or note.role is Role.POOL):
        note.group = document.group
    if document.eligible is not None:
        note.eligible = tuple(name.lower() for name in document.eligible)


def _set_roles(
    repo: Repository,
    documents: list[Document],
    notes: list[Note],
    new_ids: set[str],
    conflicts: Conflicts,
    has_new_patients: bool,
) -> int:
    """Returns how many notes this has set aside. A file that states no role changes none."""
    aside_before, stated_aside = repo.notes.keys_with_role(Role.RELATED), []
    for document, note in zip(documents, notes, strict=True):
        role = None if document.role is holdout_of(note) else document.role
        # Giving a held-out note another patient would return notes to the pool.
        group = None if document.group == note.group else document.group
        if (role or group) and note.id not in new_ids:
            conflicts.roles.append(note.id)
            if not conflicts.file_wins:
                continue
        note.group = group or note.group
        if role:
            hold_out(note, role)
        if role is Holdout.SET_ASIDE:
            stated_aside.append(note)
    new = [note.key for note in notes if note.id in new_ids]
    if has_new_patients or conflicts.roles or any(each.role for each in documents):
        repo.notes.set_relatives_aside()
    elif new:
        repo.notes.set_relatives_aside(range(min(new), max(new) + 1))
    for note in stated_aside:
        if note.role is Role.POOL:  # its held-out relative is not in this project
            note.role, note.held = Role.RELATED, True
    return len(repo.notes.keys_with_role(Role.RELATED) - aside_before)


def _add_answers(
    repo: Repository,
    actor: str,
    pairs: list[tuple[Document, Note]],
    now: datetime,
    result: ImportResult,
    conflicts: Conflicts,
    journal: Journal,
) -> None:
    project = repo.project
    # A change of role can put a note up for review, or take it off.
    answered = [(each, note) for each, note in pairs if each.is_labelled or note.opinions]
    known = repo.annotations.by_note([note.key for _, note in answered])
    added: list[Annotation] = []
    history: list[Answer] = []
    for document, note in answered:
        journal.watch(note)
        trusted = document.answer and checked_findings(document.answer, note, project)
        if trusted is not None and not _is_known(trusted, note):
            overrules = _overrules(trusted, note, known[note.key])
            if overrules:
                conflicts.answers.append(note.id)
            if conflicts.file_wins or not overrules:
                history.append(set_answer(note, trusted, Source.IMPORT, actor, now))
        for name, findings in document.opinions.items():
            if all(other.annotator != name.lower() for other in known[note.key]):
                annotation = Annotation(
                    note_key=note.key,
                    annotator=name.lower(),
                    findings=checked_findings(findings, note, project),
                    raw_seconds=document.seconds.get(name),
                    created=now,
                    updated=now,
                )
                known[note.key].append(annotation)
                added.append(annotation)
        reassess(note, known[note.key])
    repo.add(*added, *history)
    journal.annotations += added
    result.trusted += len(history)
    result.annotations += len(added)


def _is_known(answer: Findings, note: Note) -> bool:
    """A file of plain spans says nothing against the details that the project has."""
    return answer == note.findings or (not answer.detailed and answer.spans == note.spans)


def _overrules(answer: Findings, note: Note, annotations: list[Annotation]) -> bool:
    """Whether it changes the trusted answer, or says "no entities" where people marked some.

    Giving plain spans their details changes nothing that was decided.
    """
    if note.findings is not None:
        return note.findings.detailed or note.spans != answer.spans
    has_marks = any(each.spans for each in annotations if each.outcome is Outcome.SUBMITTED)
    return has_marks and not answer.entities


def checked_findings(findings: Findings, note: Note | Document, project: Project) -> Findings:
    """As Label Studio would hand them back, so that the two can be compared."""
    spellings = project.label_spellings
    for start, end, label in (entity.span for entity in findings.entities):
        if not 0 <= start < end <= len(note.text):
            raise InputError(f"note {note.id!r}: the span {start}-{end} is outside its text")
        if label not in spellings:
            raise InputError(f"note {note.id!r}: the project has no label {label!r}")
    spelled = project.schema.spelled(findings.renamed(spellings))
    return spelled.changed(lambda entity: entity.trimmed(note.text))
