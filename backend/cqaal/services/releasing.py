"""Taking back work that is no longer wanted, or whose annotator is away, gone or inactive."""

from datetime import datetime, timedelta

from cqaal.domain.assignments import State
from cqaal.domain.notes import Role
from cqaal.labelstudio.project import LabelStudioProject
from cqaal.planning.jobs import Purpose
from cqaal.services.context import ProjectContext
from cqaal.sources.interface import is_model
from cqaal.store.repository import Repository


def release_unwanted(repo: Repository, now: datetime) -> None:
    """Take back the notes that were set aside, withdrawn or answered after being queued."""
    assignments = repo.assignments.open()
    notes = repo.notes.by_keys({each.note_key for each in assignments})
    parents = repo.notes.parents_of(notes.values())
    for assignment in assignments:
        note = notes[assignment.note_key]
        is_a_check = note.role is Role.POOL and assignment.purpose is Purpose.CALIBRATION
        is_answered = note.spans is not None and not is_a_check
        if (
            note.held
            or parents.get(note.parent_key or 0, note).held
            or note.role is Role.RELATED
            or is_answered
            or (note.role is not Role.POOL and is_model(assignment.annotator))
            or not note.allows(assignment.annotator)
        ):
            assignment.close(State.RELEASED, now)


def release_stranded(context: ProjectContext, ls_project: LabelStudioProject) -> None:
    """A task with a draft stays where it is, unless its annotator has left the team."""
    with context.reading() as repo:
        stranded = _stranded(repo, context.now())
        members = repo.members()
        candidates = [each for each in repo.assignments.open() if each.key in stranded]
    drafted = ls_project.drafted(
        [each.task_id for each in candidates if each.task_id and each.annotator in members]
    )
    released = {each.key for each in candidates if each.task_id not in drafted}
    if not released:
        return
    with context.writing() as repo:
        members = repo.members()
        for assignment in repo.assignments.open():
            if assignment.key in released:
                assignment.close(stranded[assignment.key], context.now())
                if assignment.state is State.ABANDONED and assignment.annotator in members:
                    members[assignment.annotator].inactive = True
        repo.project.revision += 1


def _stranded(repo: Repository, now: datetime) -> dict[int, State]:
    """How each stranded assignment should end, by its key."""
    members = repo.members()
    long_ago = now - timedelta(hours=repo.project.options.abandon_after_hours)
    assignments = repo.assignments.open()
    old = [each for each in assignments if each.state is State.QUEUED and each.created < long_ago]
    tallies = repo.annotations.tallies() if old else {}
    active = {name for name, tally in tallies.items() if (tally.last_active or now) >= long_ago}
    return {each.key: State.ABANDONED for each in old if each.annotator not in active} | {
        each.key: State.RELEASED
        for each in assignments
        if (member := members.get(each.annotator)) is None or member.away or member.reviewer
    }
