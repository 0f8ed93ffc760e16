"""A model in the team does its queue here, since it has none in Label Studio."""

import time
from datetime import timedelta

from cqaal.corpus import Findings
from cqaal.domain.activity import WorkerKind
from cqaal.domain.annotations import Annotation, Outcome
from cqaal.domain.assignments import Assignment, State
from cqaal.domain.ledger import pay
from cqaal.domain.notes import Note, Role
from cqaal.domain.review import reassess
from cqaal.errors import CqaalError
from cqaal.logs import describe
from cqaal.progress import Progress
from cqaal.services.briefs import brief_for, digest_of_brief
from cqaal.services.context import ProjectContext
from cqaal.services.outside.drafting import TURN_SECONDS
from cqaal.sources.interface import Brief, Marks
from cqaal.store.repository import Repository

_PATIENCE = timedelta(minutes=15)  # with a model that cannot be reached


def do_model_work(context: ProjectContext, progress: Progress) -> str | None:
    """Returns why a model could not be asked, if one could not."""
    trouble = None
    for name in context.read(lambda repo: repo.members().keys() - repo.people().keys()):
        try:
            _work(context, name, _brief(context, name), progress)
        except CqaalError as error:
            trouble = f"{name}: {describe(error)}"
            _take_back_stale(context, name)
    return trouble


def _brief(context: ProjectContext, name: str) -> Brief:
    """Under another prompt it is a newcomer: its earlier work goes under a name of its own."""
    with context.reading() as repo:
        brief, member = brief_for(context.services, repo, name), repo.members().get(name)
    if member and member.brief != (digest := digest_of_brief(brief)):
        with context.changing() as repo:
            if member.brief is not None:
                for assignment in repo.assignments.open():
                    if assignment.annotator == name:
                        assignment.close(State.RELEASED, context.now())
                repo.rename_work(name, f"{name} (until {context.now():%Y-%m-%d %H:%M:%S})")
            if current := repo.members().get(name):
                current.brief = digest
    return brief


def _work(context: ProjectContext, name: str, brief: Brief, progress: Progress) -> None:
    deadline = time.monotonic() + TURN_SECONDS
    with context.reading() as repo:
        jobs = [
            e for e in repo.assignments.open() if (e.annotator, e.state) == (name, State.QUEUED)
        ]
        notes = repo.notes.by_keys({each.note_key for each in jobs})
    for done, job in enumerate(jobs):
        progress(done, len(jobs))
        if time.monotonic() > deadline:
            context.enqueue(WorkerKind.TRAINING)
            return
        if notes[job.note_key].role is Role.POOL:
            marks = context.services.sources.open(name).mark(notes[job.note_key].text, brief)
            with context.changing() as repo:
                _record(context, repo, job, marks)


def _record(context: ProjectContext, repo: Repository, job: Assignment, marks: Marks) -> None:
    """A note that it gives no answer for is skipped. Only the tokens of that are paid."""
    assignment, member = repo.assignments.get(job.key), repo.members().get(job.annotator)
    if not (assignment and member and assignment.state is State.QUEUED):
        return
    note: Note = repo.notes.by_keys([job.note_key])[job.note_key]
    now, rate = context.now(), member.rates[-1]
    if note.role is not Role.POOL:
        assignment.close(State.RELEASED, now)
        return
    by_task = 0.0 if marks.failure else rate.per_task or 0.0
    annotation = Annotation(
        note_key=note.key,
        annotator=member.name,
        outcome=Outcome.SKIPPED if marks.failure else Outcome.SUBMITTED,
        findings=Findings(marks.spans),
        created=now,
        updated=now,
        per_task=by_task + (rate.per_million_tokens or 0.0) * marks.tokens / 1e6,
    )
    repo.add(annotation)
    repo.add(*pay(repo.project, annotation, note.text, now, now))
    assignment.close(State.SKIPPED if marks.failure else State.DONE, now)
    reassess(note, repo.annotations.of_notes([note.key]))


def _take_back_stale(context: ProjectContext, name: str) -> None:
    """People are planned first, so they get these notes at their next round."""
    with context.writing() as repo:
        for each in repo.assignments.open():
            is_stale = each.state is State.QUEUED and each.created < context.now() - _PATIENCE
            if each.annotator == name and is_stale:
                each.close(State.RELEASED, context.now())
                repo.project.revision += 1
