"""A live project's records as the documents that planning, training and export work on."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from cqaal.corpus import Document
from cqaal.domain.annotations import Annotation, Outcome
from cqaal.domain.assignments import State
from cqaal.domain.notes import Note, Role
from cqaal.domain.project import Project
from cqaal.domain.training_set import TrainingSet
from cqaal.planning.jobs import PlanningInput
from cqaal.quality.aggregation import Labelling, training_examples
from cqaal.quality.work import Work
from cqaal.store.repository import Repository
from cqaal.taggers import LEARNER
from cqaal.taggers.pool import pool_sample

# Skill and pace are judged on recent work, so a round stays quick however long a project runs.
RECENT_ANNOTATIONS = 3000
_POOL_NOTES = 3000


@dataclass(frozen=True, slots=True)
class AnnotatedNotes:
    """Some notes, with what people said about them."""

    project: Project
    notes: Sequence[Note]
    annotations: dict[int, list[Annotation]]

    @classmethod
    def of(cls, repo: Repository, notes: Sequence[Note]) -> "AnnotatedNotes":
        return cls(repo.project, notes, repo.annotations.by_note([note.key for note in notes]))

    def submitted(self, note: Note) -> list[Annotation]:
        theirs = self.annotations.get(note.key, ())
        return [each for each in theirs if each.outcome is Outcome.SUBMITTED]

    def document(self, note: Note) -> Document:
        """Everything, labels that have since left the project included."""
        submitted = self.submitted(note)
        document = Document(
            id=note.id,
            text=note.text,
            seconds={each.annotator: each.raw_seconds for each in submitted if each.raw_seconds},
            group=note.group,
            eligible=note.eligible,
            extra=note.extra,
            parent=note.id.rpartition("#")[0] if note.parent_key else None,
            offset=note.start,
        )
        opinions = {each.annotator: each.findings for each in submitted}
        return document.with_answer(note.findings).with_opinions(opinions)

    def documents(self) -> list[Document]:
        """Each note under the labels that it can speak for."""
        return [only_labels(self.document(note), self.asked(note)) for note in self.notes]

    def asked(self, note: Note) -> frozenset[str]:
        """Today's labels that the note's answer covers: those of its day, and any that it uses."""
        answers = (
            [(note.trusted_at, note.findings)]
            if note.trusted_at and note.findings
            else [(each.updated, each.findings) for each in self.submitted(note)]
        )
        asked = frozenset(self.project.label_names)
        for moment, findings in answers:
            asked &= self.project.labels_at(moment) | set(findings.labels)
        return asked

    def history(self) -> list[Work]:
        work = [(each, note.id) for note in self.notes for each in self.submitted(note)]
        work.sort(key=lambda pair: (pair[0].created, pair[0].key))
        return [Work(id_, each.annotator, each.shown, each.changed_details) for each, id_ in work]


def read_planning_input(repo: Repository, pool: Iterable[Note] = ()) -> PlanningInput:
    """The labelled and queued notes that may be learned from, and as much pool as is given."""
    queued = repo.assignments.open()
    queued_notes = repo.notes.by_keys({assignment.note_key for assignment in queued})
    candidates = [*repo.notes.labelled(RECENT_ANNOTATIONS), *queued_notes.values(), *pool]
    notes = {note.key: note for note in candidates if note.role is Role.POOL}
    annotated = AnnotatedNotes.of(repo, list(notes.values()))
    return PlanningInput(
        notes=annotated.documents(),
        history=annotated.history(),
        queued=[each.job(notes[each.note_key].id) for each in queued if each.note_key in notes],
        skipped={notes[key].id: names for key, names in barred(repo, annotated).items()},
        second_opinions={note.id for note in notes.values() if note.wants_second_opinion},
    )


def barred(repo: Repository, annotated: AnnotatedNotes) -> dict[int, set[str]]:
    """By note key, the people who must not get it: they have seen it, or it was taken from them."""
    members = repo.people()
    inactive = {name for name, member in members.items() if member.inactive}
    if all(member.inactive or member.away for member in members.values()):
        inactive = set()  # there is nobody better to give it to
    everyone = repo.members()
    names = {note.key: set(everyone) for note in annotated.notes if note.held}
    for note in annotated.notes:
        if note.passages and note.role is Role.POOL and not note.wants_second_opinion:
            names[note.key] = set(everyone)
        elif whole := annotated.annotations.get(note.parent_key or 0):
            names.setdefault(note.key, set()).update(each.annotator for each in whole)
    for key, annotations in annotated.annotations.items():
        for annotation in annotations:
            if annotation.outcome in (Outcome.SKIPPED, Outcome.UNPLANNED):
                names.setdefault(key, set()).add(annotation.annotator)
    for assignment in repo.assignments.of_notes(annotated.annotations):
        left_alone = assignment.state is State.ABANDONED and assignment.annotator in inactive
        if left_alone or assignment.state is State.OVERRULED:
            names.setdefault(assignment.note_key, set()).add(assignment.annotator)
    return names


def only_labels(document: Document, labels: Collection[str]) -> Document:
    answer, opinions = document.answer, document.opinions.items()
    document = document.with_answer(answer and answer.with_labels(labels))
    return document.with_opinions({name: each.with_labels(labels) for name, each in opinions})


def read_training_set(repo: Repository) -> TrainingSet:
    notes = [note for note in repo.notes.labelled() if note.speaks_for_itself]
    held_out = [n for n in repo.notes.with_role(Role.EVALUATION) if n.spans is not None]
    labels = repo.project.label_names
    terms = {term: label for term, label in repo.terms.all().items() if label in labels}
    examples, evaluation = _examples(repo, notes), _examples(repo, held_out)
    spent, options = repo.annotations.spent(), repo.project.options
    unlabelled = (
        repo.notes.unlabelled_texts(_POOL_NOTES) if options.pre_annotator == LEARNER else []
    )
    pool = pool_sample(examples, unlabelled, has_teacher=options.teacher is not None)
    keys = [note.key for note in held_out]
    return TrainingSet(
        repo.project, notes, examples, evaluation, terms, spent, pool=pool, evaluation_keys=keys
    )


def _examples(repo: Repository, notes: Sequence[Note]) -> list[Labelling]:
    annotated = AnnotatedNotes.of(repo, notes)
    examples = training_examples(annotated.documents(), annotated.history()) if notes else []
    learnable = repo.project.schema.learnable
    return [
        replace(example, labels=annotated.asked(note), details=learnable(example.findings))
        for note, example in zip(notes, examples, strict=True)
    ]
