"""Making Label Studio's queues show the open assignments, writing only what differs."""

from collections import defaultdict
from collections.abc import Sequence

from cqaal.domain.annotations import Outcome
from cqaal.domain.notes import Note, Task, Trouble
from cqaal.labelstudio.api import TaskRefusedError
from cqaal.labelstudio.project import LabelStudioProject
from cqaal.labelstudio.state import TaskSpec
from cqaal.services.context import ProjectContext
from cqaal.services.releasing import release_unwanted
from cqaal.services.sync.copies import forget_tasks
from cqaal.store.repository import Repository

_TASKS_IN_ONE_IMPORT = 500
_MOST_REFUSED = 50  # by then the fault is the label config's, and the whole pool would follow


def repair_views(context: ProjectContext, ls_project: LabelStudioProject) -> None:
    """Anyone can change or delete a view, and merely sorting the grid breaks one."""
    with context.reading() as repo:
        known = {name: member.view_id for name, member in repo.people().items()}
    repaired = ls_project.repair_views(known)
    if repaired != known:
        with context.writing() as repo:
            for name, member in repo.people().items():
                if member.view_id not in (None, repaired.get(name, member.view_id)):
                    repo.project.new_links = tuple(sorted({*repo.project.new_links, name}))
                member.view_id = repaired.get(name, member.view_id)


def write_queues(context: ProjectContext, ls_project: LabelStudioProject) -> None:
    """A task that is written but not yet recorded is found again by the next sync."""
    with context.reading() as repo:
        new, moves = _differences(repo)
    for task, spec in moves.items():
        if ls_project.place(task.id, task.created, spec):
            with context.writing() as repo:
                _record(repo, repo.tasks.by_ids([task.id])[task.id], spec)
    for start in range(0, len(new), _TASKS_IN_ONE_IMPORT):
        _create(context, ls_project, new[start : start + _TASKS_IN_ONE_IMPORT])


def _create(
    context: ProjectContext, ls_project: LabelStudioProject, wanted: Sequence[tuple[Note, TaskSpec]]
) -> None:
    """Label Studio takes all or none, so a refused batch is halved until the culprits are alone."""
    try:
        task_ids = ls_project.create_tasks(wanted)
    except TaskRefusedError:
        if len(wanted) > 1:
            _create(context, ls_project, wanted[: len(wanted) // 2])
            _create(context, ls_project, wanted[len(wanted) // 2 :])
        elif not _withdraw_refused(context, wanted[0][0].key):
            raise
        return
    with context.writing() as repo:
        # These ids are free again if Label Studio was restored a moment ago.
        forget_tasks(repo, list(repo.tasks.by_ids(task_ids).values()))
        for task_id, (note, spec) in zip(task_ids, wanted, strict=True):
            task = Task(id=task_id, note_key=note.key)
            repo.add(task)
            _record(repo, task, spec)


def _withdraw_refused(context: ProjectContext, note_key: int) -> bool:
    with context.changing() as repo:
        if repo.notes.trouble_counts().get(Trouble.REFUSED, 0) >= _MOST_REFUSED:
            return False
        note = repo.notes.by_keys([note_key])[note_key]
        note.held, note.trouble = True, Trouble.REFUSED
        release_unwanted(repo, context.now())
    return True


def _differences(repo: Repository) -> tuple[list[tuple[Note, TaskSpec]], dict[Task, TaskSpec]]:
    """The tasks to make, and the tasks to move."""
    queued = [each for each in repo.assignments.open() if each.needs_a_task]
    keys = {each.note_key for each in queued}
    notes = repo.notes.by_keys(keys)
    parents = repo.notes.parents_of(notes.values())
    copies = defaultdict(list)
    for task in repo.tasks.of_notes(keys):
        copies[task.note_key].append(task)
    seen = {
        (each.task_id, each.annotator)
        for each in repo.annotations.of_notes(keys)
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
        note = notes[assignment.note_key]
        spec = TaskSpec(assignment.annotator, assignment.key, parents.get(note.parent_key or 0))
        if chosen is None:
            new.append((note, spec))
            continue
        in_use.add(chosen)
        if assignment.key not in own or TaskSpec(chosen.assignee, chosen.rank) != spec:
            moves[chosen] = spec
    return new, {task: TaskSpec() for task in repo.tasks.assigned() if task not in in_use} | moves


def _record(repo: Repository, task: Task, spec: TaskSpec) -> None:
    task.assignee, task.rank, task.updated = spec.assignee, spec.rank, None
    if spec.rank is not None and (assignment := repo.assignments.get(spec.rank)):
        assignment.task_id = task.id
