"""Making Label Studio's queues show the open assignments, writing only what differs."""

from collections import defaultdict
from collections.abc import Sequence

from cqaal.domain.annotations import Outcome
from cqaal.domain.assignments import State
from cqaal.domain.notes import Note, Task, Trouble
from cqaal.labelstudio.api import TaskRefusedError
from cqaal.labelstudio.project import StudioProject
from cqaal.labelstudio.state import Placement
from cqaal.services.context import Campaign
from cqaal.services.releasing import release_unwanted
from cqaal.services.sync.copies import forget_tasks
from cqaal.store.repository import Book

_TASKS_IN_ONE_IMPORT = 500
_MOST_REFUSED = 50  # by then the fault is the label config's, and the whole pool would follow


def repair_views(campaign: Campaign, workspace: StudioProject) -> None:
    """Anyone can change or delete a view, and merely sorting the grid breaks one."""
    with campaign.reading() as book:
        known = {name: member.view_id for name, member in book.members().items()}
    repaired = workspace.repair_views(known)
    if repaired != known:
        with campaign.writing() as book:
            for name, member in book.members().items():
                if member.view_id not in (None, repaired.get(name, member.view_id)):
                    book.project.new_links = tuple(sorted({*book.project.new_links, name}))
                member.view_id = repaired.get(name, member.view_id)


def write_queues(campaign: Campaign, workspace: StudioProject) -> None:
    """A task that is written but not yet recorded is found again by the next sync."""
    with campaign.reading() as book:
        new, moves = _differences(book)
    for task, placement in moves.items():
        if workspace.place(task.id, task.created, placement):
            with campaign.writing() as book:
                _record(book, book.tasks.by_ids([task.id])[task.id], placement)
    for start in range(0, len(new), _TASKS_IN_ONE_IMPORT):
        _create(campaign, workspace, new[start : start + _TASKS_IN_ONE_IMPORT])


def _create(
    campaign: Campaign, workspace: StudioProject, wanted: Sequence[tuple[Note, Placement]]
) -> None:
    """Label Studio takes all or none, so a refused batch is halved until the culprits are alone."""
    try:
        task_ids = workspace.create_tasks(wanted)
    except TaskRefusedError:
        if len(wanted) > 1:
            _create(campaign, workspace, wanted[: len(wanted) // 2])
            _create(campaign, workspace, wanted[len(wanted) // 2 :])
        elif not _withdraw_refused(campaign, wanted[0][0].key):
            raise
        return
    with campaign.writing() as book:
        # These ids are free again if Label Studio was restored a moment ago.
        forget_tasks(book, list(book.tasks.by_ids(task_ids).values()))
        for task_id, (note, placement) in zip(task_ids, wanted, strict=True):
            task = Task(id=task_id, note_key=note.key)
            book.add(task)
            _record(book, task, placement)


def _withdraw_refused(campaign: Campaign, note_key: int) -> bool:
    with campaign.changing() as book:
        if book.notes.trouble_counts().get(Trouble.REFUSED, 0) >= _MOST_REFUSED:
            return False
        note = book.notes.by_keys([note_key])[note_key]
        note.held, note.trouble = True, Trouble.REFUSED
        release_unwanted(book, campaign.now())
    return True


def _differences(book: Book) -> tuple[list[tuple[Note, Placement]], dict[Task, Placement]]:
    """The tasks to make, and the tasks to move."""
    queued = [each for each in book.assignments.open() if each.state is State.QUEUED]
    keys = {each.note_key for each in queued}
    notes = book.notes.by_keys(keys)
    copies = defaultdict(list)
    for task in book.tasks.of_notes(keys):
        copies[task.note_key].append(task)
    seen = {
        (each.task_id, each.annotator)
        for each in book.annotations.of_notes(keys)
        if each.outcome is Outcome.SKIPPED
    }
    own = {
        each.key: task
        for each in queued
        for task in copies[each.note_key]
        if task.id == each.task_id
    }
    in_use = set(own.values())

    new, moves = [], {}
    for assignment in queued:
        spare = (
            task
            for task in copies[assignment.note_key]
            if not (task.submissions or task in in_use or (task.id, assignment.annotator) in seen)
        )
        chosen = own.get(assignment.key) or next(spare, None)
        placement = Placement(assignment.annotator, assignment.key)
        if chosen is None:
            new.append((notes[assignment.note_key], placement))
            continue
        in_use.add(chosen)
        if assignment.key not in own or Placement(chosen.assignee, chosen.rank) != placement:
            moves[chosen] = placement
    return new, {task: Placement() for task in book.tasks.assigned() if task not in in_use} | moves


def _record(book: Book, task: Task, placement: Placement) -> None:
    task.assignee, task.rank, task.updated = placement.assignee, placement.rank, None
    if placement.rank is not None and (assignment := book.assignments.get(placement.rank)):
        assignment.task_id = task.id
