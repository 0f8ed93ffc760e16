"""Whether a submission is work that the project asked for."""

from collections.abc import Sequence
from datetime import datetime

from cqaal.domain.assignments import TAKEN_BACK, Assignment, State
from cqaal.domain.notes import Note
from cqaal.labelstudio.state import Submission, TaskState


def was_queued(name: str, state: TaskState, assignments: Sequence[Assignment]) -> bool:
    """By our records or by Label Studio's, which lag behind them."""
    return state.assignee == name or any(
        each.annotator == name and each.state is State.QUEUED for each in assignments
    )


def taken_back(name: str, state: TaskState, assignments: Sequence[Assignment]) -> datetime | None:
    """When the task left her queue, if it did. She may have had it on her screen."""
    moments = [
        each.closed
        for each in assignments
        if (each.annotator, each.task_id) == (name, state.id) and each.state in TAKEN_BACK
    ]
    return max(filter(None, moments), default=None)


def is_still_wanted(
    name: str, answer: Submission, state: TaskState, note: Note, assignments: Sequence[Assignment]
) -> bool:
    """She did a colleague's queued task before anybody else, or a note that she had skipped."""
    if any(not other.skipped and other.created < answer.created for other in state.answers):
        return False
    is_unlabelled = not (note.is_labelled or note.held)
    return any(
        (each.state is State.QUEUED and each.task_id == state.id)
        or (each.state is State.SKIPPED and each.annotator == name and is_unlabelled)
        for each in assignments
    )
