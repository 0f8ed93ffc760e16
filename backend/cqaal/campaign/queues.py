"""Making Label Studio's queues show the open assignments, writing only what differs."""

from collections import defaultdict
from collections.abc import Sequence

from cqaal.campaign.books import Book
from cqaal.campaign.records import Assignment, State, Task
from cqaal.campaign.services import Campaign
from cqaal.campaign.workspace import Placement, Workspace

_TASKS_IN_ONE_IMPORT = 500


def repair_views(campaign: Campaign, workspace: Workspace) -> None:
    """Anyone can change or delete a view, and merely sorting the grid breaks one."""
    with campaign.reading() as book:
        known = {name: member.view_id for name, member in book.members().items()}
    repaired = workspace.repair_views(known)
    if repaired != known:
        with campaign.writing() as book:
            for name, member in book.members().items():
                member.view_id = repaired.get(name)


def write_queues(campaign: Campaign, workspace: Workspace) -> None:
    """A task that is written but not yet recorded is found again by the next sync."""
    with campaign.reading() as book:
        new, moves = _differences(book)
    for task_id, placement in moves.items():
        workspace.place(task_id, placement)
        with campaign.writing() as book:
            _record(book, book.tasks.by_ids([task_id])[task_id], placement)
    for start in range(0, len(new), _TASKS_IN_ONE_IMPORT):
        placements = new[start : start + _TASKS_IN_ONE_IMPORT]
        task_ids = workspace.create_tasks(placements)
        with campaign.writing() as book:
            for task_id, placement in zip(task_ids, placements, strict=True):
                task = Task(id=task_id, note_key=placement.note_key)
                book.add(task)
                _record(book, task, placement)


def _differences(book: Book) -> tuple[list[Placement], dict[int, Placement]]:
    """The tasks to make, and by id the tasks to move."""
    queued = [each for each in book.assignments.open() if each.state is State.QUEUED]
    standing = {task.id: task for task in book.tasks.assigned() if task.note_key}
    keys = {each.note_key for each in queued} | {task.note_key or 0 for task in standing.values()}
    notes = book.notes.by_keys(keys)
    copies = defaultdict(list)
    for task in book.tasks.of_notes(keys):
        copies[task.note_key].append(task)
    seen = {(each.task_id, each.annotator) for each in book.annotations.of_notes(keys)}
    in_use = {each.task_id for each in queued}

    new, moves = [], {}
    for assignment in queued:
        note = notes[assignment.note_key]
        spare = [
            task
            for task in copies[note.key]
            if not (
                task.submissions or task.id in in_use or (task.id, assignment.annotator) in seen
            )
        ]
        chosen = _own_task(assignment, copies[note.key]) or next(iter(spare), None)
        data = note.extra if chosen is None else chosen.data
        placement = Placement(note.key, note.text, assignment.annotator, assignment.key, data)
        if chosen is None:
            new.append(placement)
            continue
        in_use.add(chosen.id)
        if (chosen.assignee, chosen.rank) != (placement.assignee, placement.rank):
            moves[chosen.id] = placement
    for task_id in standing.keys() - in_use:
        note = notes[standing[task_id].note_key or 0]
        moves[task_id] = Placement(note.key, note.text, data=standing[task_id].data)
    return new, moves


def _own_task(assignment: Assignment, copies: Sequence[Task]) -> Task | None:
    return next((task for task in copies if task.id == assignment.task_id), None)


def _record(book: Book, task: Task, placement: Placement) -> None:
    task.assignee, task.rank = placement.assignee, placement.rank
    if placement.rank is not None and (assignment := book.assignments.get(placement.rank)):
        assignment.task_id = task.id
