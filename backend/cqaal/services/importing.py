"""Importing notes and their answers: all of a corpus or none of it, and nothing twice."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from datetime import datetime

from cqaal.corpus import Findings
from cqaal.corpus.documents import Document, Holdout
from cqaal.corpus.formats import content_id
from cqaal.domain.annotations import Annotation, Outcome
from cqaal.domain.conflicts import Conflicts, OnConflict
from cqaal.domain.holdout import hold_out, holdout_of
from cqaal.domain.notes import Answer, Note, Role, Source
from cqaal.domain.project import Project
from cqaal.domain.review import reassess
from cqaal.domain.text import digest_of, is_storable
from cqaal.domain.trust import set_answer
from cqaal.errors import InputError
from cqaal.messages import N_
from cqaal.services.context import ProjectContext
from cqaal.services.cutting import import_passages
from cqaal.store.repository import Repository


@dataclass(slots=True)
class ImportResult:
    """What an import changed."""

    added: int = 0
    known: int = 0
    trusted: int = 0
    annotations: int = 0
    answers_replaced: int = 0
    roles_changed: int = 0
    kept: int = 0  # notes that differ in the file, and stay as the project has them
    set_aside: int = 0  # notes that now share a patient or their text with a held-out one

    def changes(self) -> dict[str, int]:
        """What was not simply added, by its description."""
        return {
            N_("Answers replaced"): self.answers_replaced,
            N_("Roles changed"): self.roles_changed,
            N_("Notes that differ in the file, left as they were"): self.kept,
            N_("Notes set aside for sharing a patient or text with a held-out note"): (
                self.set_aside
            ),
        }


def import_notes(
    context: ProjectContext,
    actor: str,
    documents: Iterable[Document],
    *,
    evaluation: bool = False,
    on_conflict: OnConflict = OnConflict.REFUSE,
) -> ImportResult:
    """Add what is new. `evaluation` keeps these notes for scoring only.

    `on_conflict` decides about a note that has another answer or role here. An annotation never
    replaces another, and a model's output or an unsettled merge is not an answer.
    """
    # Read to the end before other writers are kept waiting.
    documents = [replace(d, role=Holdout.EVALUATION) if evaluation else d for d in documents]
    result, conflicts = ImportResult(), Conflicts(on_conflict)
    with context.changing() as repo:
        documents = under_known_ids(repo, documents)
        notes, new_ids = _find_or_add(repo, documents)
        result.added, result.known = len(new_ids), len(documents) - len(new_ids)
        result.set_aside = _set_roles(repo, documents, notes, new_ids, conflicts)
        parts = [
            *zip(documents, notes, strict=True),
            *import_passages(context, repo, documents, notes),
        ]
        _add_answers(repo, actor, parts, context.now(), result, conflicts)
        if any(each.passages for each in documents):
            repo.notes.set_relatives_aside()
        conflicts.check()
        if conflicts.file_wins:
            result.answers_replaced = len(conflicts.answers)
            result.roles_changed = len(conflicts.roles)
        else:
            result.kept = len({*conflicts.answers, *conflicts.roles})
        usual = ("added", "known", "trusted", "annotations")
        counts = {name: n for name, n in asdict(result).items() if n or name in usual}
        context.audit(repo, actor, "import", **counts, evaluation=evaluation)
    return result


def under_known_ids(repo: Repository, documents: list[Document]) -> list[Document]:
    """A note with no id is named by its text and patient, and may have come before without one."""
    earlier_ids = {
        each.id: content_id(each.text, None)
        for each in documents
        if each.group is not None and each.id == content_id(each.text, each.group)
    }
    known = repo.notes.by_ids({*earlier_ids, *earlier_ids.values()})
    taken, found = {each.id for each in documents}, []
    for each in documents:
        note = None if each.id in known else known.get(earlier_ids.get(each.id, ""))
        if note and note.id not in taken and note.group in (None, each.group):
            taken.add(note.id)
            found.append(replace(each, id=note.id))
        else:
            found.append(each)
    return found


def _find_or_add(repo: Repository, documents: list[Document]) -> tuple[list[Note], set[str]]:
    """A note for each document, and the ids of the new ones."""
    by_id = repo.notes.by_ids({document.id for document in documents})
    new_texts = {digest_of(document.text) for document in documents if document.id not in by_id}
    from_studio = defaultdict(list)
    for note in repo.notes.by_digests(new_texts):
        if not note.imported and note.id not in by_id:
            from_studio[note.text].append(note)
    added = []
    for document in documents:
        _check_storable(document)
        if document.id not in by_id and from_studio.get(document.text):
            # The same note, which reached Label Studio first and gets its own name only now.
            by_id[document.id] = from_studio[document.text].pop(0)
        elif document.id not in by_id:
            by_id[document.id] = Note(id=document.id, text=document.text)
            added.append(by_id[document.id])
        _describe(by_id[document.id], document)
    repo.add(*added)
    return [by_id[document.id] for document in documents], {note.id for note in added}


def _check_storable(document: Document) -> None:
    if not document.text.strip():
        raise InputError(f"note {document.id!r} has no text to label")
    if not all(map(is_storable, (document.text, document.id, document.group or ""))):
        raise InputError(f"note {document.id!r} holds a NUL or half of a surrogate pair")


def _describe(note: Note, document: Document) -> None:
    if note.text != document.text:
        raise InputError(
            f"note {document.id!r} is already in the project with another text; give it a new id"
        )
    note.id, note.imported = document.id, True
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
) -> int:
    """Returns how many notes this has set aside. A file that states no role changes none."""
    aside_before = {note.key for note in repo.notes.with_role(Role.RELATED)}
    stated_aside = []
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
    repo.notes.set_relatives_aside()
    for note in stated_aside:
        if note.role is Role.POOL:  # its held-out relative is not in this project
            note.role, note.held = Role.RELATED, True
    return len({note.key for note in repo.notes.with_role(Role.RELATED)} - aside_before)


def _add_answers(
    repo: Repository,
    actor: str,
    pairs: list[tuple[Document, Note]],
    now: datetime,
    result: ImportResult,
    conflicts: Conflicts,
) -> None:
    project = repo.project
    # A change of role can put a note up for review, or take it off.
    answered = [(each, note) for each, note in pairs if each.is_labelled or note.opinions]
    known = repo.annotations.by_note([note.key for _, note in answered])
    added: list[Annotation] = []
    history: list[Answer] = []
    for document, note in answered:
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
    result.trusted, result.annotations = len(history), len(added)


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
