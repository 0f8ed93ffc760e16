"""Importing notes and their answers: nothing of a corpus that is refused, and nothing twice."""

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
from cqaal.domain.text import digest_of
from cqaal.domain.trust import set_answer
from cqaal.errors import InputError
from cqaal.messages import N_
from cqaal.progress import Progress, unwatched
from cqaal.services.context import ProjectContext
from cqaal.services.cutting import import_passages
from cqaal.services.staging import NOTES_AT_ONCE, StagedNotes, check_storable, staged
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
    progress: Progress = unwatched,
) -> ImportResult:
    """Add what is new. `evaluation` keeps these notes for scoring only.

    `on_conflict` decides about a note that has another answer or role here. An annotation never
    replaces another, and a model's output or an unsettled merge is not an answer.

    A large corpus is stored a batch at a time, so an import that was killed goes on when repeated.
    """
    project = context.read(lambda repo: repo.project)
    notes = (_checked(each, project, evaluation) for each in documents)
    with staged(notes) as waiting:
        if waiting.count > NOTES_AT_ONCE:
            _rehearse(context, waiting, on_conflict)
        result, done = ImportResult(), 0
        for batch in waiting.batches():
            with context.changing() as repo:
                conflicts = Conflicts(on_conflict)
                _add(context, repo, actor, batch, result, conflicts)
                conflicts.check()
                if (done := done + len(batch)) == waiting.count:
                    usual = ("added", "known", "trusted", "annotations")
                    counts = {name: n for name, n in asdict(result).items() if n or name in usual}
                    context.audit(repo, actor, "import", **counts, evaluation=evaluation)
            progress(done, waiting.count)
    return result


def _checked(document: Document, project: Project, evaluation: bool) -> Document:
    check_storable(document)
    for findings in filter(None, (document.answer, *document.opinions.values())):
        checked_findings(findings, document, project)
    return replace(document, role=Holdout.EVALUATION) if evaluation else document


def _rehearse(context: ProjectContext, waiting: StagedNotes, on_conflict: OnConflict) -> None:
    """Meet any refusal before the first batch is stored. Only known notes can cause one."""
    conflicts = Conflicts(on_conflict)
    for batch in waiting.batches():
        with context.rehearsing() as repo:
            ids = repo.notes.by_ids({each.id for each in batch})
            texts = {
                note.text for note in repo.notes.by_digests({digest_of(e.text) for e in batch})
            }
            if known := [each for each in batch if each.id in ids or each.text in texts]:
                _add(context, repo, "", known, ImportResult(), conflicts)
    conflicts.check()


def _add(
    context: ProjectContext,
    repo: Repository,
    actor: str,
    documents: list[Document],
    result: ImportResult,
    conflicts: Conflicts,
) -> None:
    documents = under_known_ids(repo, documents)
    notes, new_ids, has_new_patients = _find_or_add(repo, documents)
    result.added += len(new_ids)
    result.known += len(documents) - len(new_ids)
    result.set_aside += _set_roles(repo, documents, notes, new_ids, conflicts, has_new_patients)
    parts = [*zip(documents, notes, strict=True), *import_passages(context, repo, documents, notes)]
    _add_answers(repo, actor, parts, context.now(), result, conflicts)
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


def _find_or_add(repo: Repository, documents: list[Document]) -> tuple[list[Note], set[str], bool]:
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
        _describe(by_id[document.id], document)
    repo.add(*added)
    notes, new_ids = [by_id[document.id] for document in documents], {note.id for note in added}
    return notes, new_ids, any(n.group != groups.get(n.key) for n in notes if n.id not in new_ids)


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
