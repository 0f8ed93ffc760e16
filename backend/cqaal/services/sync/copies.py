"""Which note each of Label Studio's tasks is a copy of. A task that goes takes nothing along."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from cqaal.corpus.formats.checks import as_patient
from cqaal.corpus.formats.headings import column_role
from cqaal.domain.annotations import Presence
from cqaal.domain.assignments import OPEN_STATES
from cqaal.domain.notes import Note, Task, Trouble
from cqaal.domain.text import digest_of, is_usable
from cqaal.labelstudio.state import TaskState
from cqaal.store.repository import Repository


def record_tasks(repo: Repository, states: Sequence[TaskState]) -> bool:
    """Store these tasks, and the notes that are new among them. Returns whether there were any."""
    tasks = repo.tasks.by_ids([state.id for state in states])
    notes = repo.notes.by_keys({task.note_key for task in tasks.values() if task.note_key})
    stale, rewritten = [], {}
    for state in states:
        if task := tasks.get(state.id):
            note, is_same = notes.get(task.note_key or 0), _is_same_task(task, state)
            text = state.text if is_usable(state.text) else None
            if not is_same or (text != (note and note.text) and not task.erased):
                stale.append(tasks.pop(state.id))
                if is_same and note and text:
                    rewritten[state.id] = note
    forget_tasks(repo, stale)
    newcomers = [state for state in states if state.id not in tasks]
    added = _new_tasks(repo, newcomers, rewritten)
    repo.add(*added)
    tasks |= {task.id: task for task in added}
    notes |= repo.notes.by_keys({task.note_key for task in added if task.note_key})
    for state in states:
        task = tasks[state.id]
        task.created, task.updated = state.created, state.updated
        task.submissions, task.skips = state.submissions, state.skips
        task.assignee, task.rank = state.assignee, state.rank
        if note := notes.get(task.note_key or 0):
            _keep_fields(note, state)
    return bool(newcomers)


def forget_tasks(repo: Repository, tasks: Sequence[Task]) -> None:
    """Their labels stay, marked as missing, and their open assignments get new tasks."""
    gone = {(task.note_key, task.id) for task in tasks}
    keys = {task.note_key for task in tasks if task.note_key}
    repo.remove(tasks)
    for assignment in repo.assignments.of_notes(keys):
        if (assignment.note_key, assignment.task_id) in gone and assignment.state in OPEN_STATES:
            assignment.task_id = None
    for annotation in repo.annotations.of_notes(keys):
        was_there = annotation.presence is Presence.PRESENT
        if was_there and (annotation.note_key, annotation.task_id) in gone:
            annotation.presence = Presence.MISSING


def withdraw_rewritten(note: Note) -> None:
    """The text may have been replaced for privacy, so it is not sent again unasked."""
    if not note.held:
        note.held, note.trouble = True, Trouble.REWRITTEN


def successor(note: Note, text: str) -> Note:
    """Offsets mean nothing in another text, so that is a new note of the same patient and role."""
    return Note(
        id=f"{note.id}-{digest_of(text)[:8]}",
        text=text,
        group=note.group,
        eligible=note.eligible,
        extra=note.extra,
        imported=False,
        role=note.role,
        origin=note.origin,
        task_data=note.task_data,
    )


def _is_same_task(task: Task, state: TaskState) -> bool:
    if task.created is None:  # not read since we made it
        return state.note_key in (None, task.note_key)
    return task.created == state.created


def _keep_fields(note: Note, state: TaskState) -> None:
    if state.note_key is None:
        note.origin = note.origin or state.id
    # The user's own task has the last word over the copies that we made of it.
    is_origin = state.id == note.origin
    data = {**note.task_data, **state.data} if is_origin else {**state.data, **note.task_data}
    if data != note.task_data:
        note.task_data = data


def _new_tasks(
    repo: Repository, states: Sequence[TaskState], rewritten: Mapping[int, Note]
) -> list[Task]:
    texts = {state.id: state.text for state in states if is_usable(state.text)}
    erasures = defaultdict(list)
    for erasure in repo.notes.erasures() if texts else ():
        erasures[erasure.digest].append(erasure)
    erased = {
        state.id
        for state in states
        if state.id in texts
        for erasure in erasures.get(digest_of(texts[state.id]), ())
        if state.note_key == erasure.note_key or state.id == erasure.origin
    }
    wanted = [state for state in states if state.id in texts and state.id not in erased]
    keys = _find_or_add_notes(repo, wanted, rewritten)
    return [Task(id=s.id, note_key=keys.get(s.id), erased=s.id in erased) for s in states]


def _find_or_add_notes(
    repo: Repository, states: Sequence[TaskState], rewritten: Mapping[int, Note]
) -> dict[int, int]:
    """The key of each task's note: the one that it was for, a twin with no task, or a new one."""
    twins = repo.notes.by_digests({digest_of(state.text or "") for state in states})
    by_key = {(note.text, note.key): note for note in twins}
    by_origin = {(note.text, note.origin): note for note in twins}
    found = {
        state.id: note
        for state in states
        if (text := state.text or "")
        if (note := by_key.get((text, state.note_key or 0)) or by_origin.get((text, state.id)))
    }
    for note in found.values():
        if note.trouble is Trouble.REWRITTEN:  # Label Studio has its text again
            note.held, note.trouble = False, None
    for note in rewritten.values():
        withdraw_rewritten(note)
    copied = {task.note_key for task in repo.tasks.of_notes([note.key for note in twins])}
    copied |= {note.key for note in found.values()}
    uncopied = defaultdict(list)
    for note in twins:
        if note.key not in copied and note.parent_key is None:
            uncopied[note.text].append(note)
    added = {}
    for state in (state for state in states if state.id not in found):
        text = state.text or ""
        if uncopied.get(text):
            found[state.id] = uncopied[text].pop(0)
        else:
            found[state.id] = added[state.id] = _new_note(state, rewritten.get(state.id))
        found[state.id].origin = state.id
    _add_notes(repo, added)
    return {task_id: note.key for task_id, note in found.items()}


def _new_note(state: TaskState, before: Note | None) -> Note:
    if before:
        return successor(before, state.text or "")
    names = {column_role(key): _name(value) for key, value in reversed([*state.data.items()])}
    note_id = _name(state.data.get("id")) or f"task-{state.id}"
    group = _name(state.data.get("group")) or names.get("group")
    return Note(
        id=note_id, text=state.text or "", group=group and as_patient(group), imported=False
    )


def _add_notes(repo: Repository, notes: Mapping[int, Note]) -> None:
    """By task id. One whose id is taken is named after its task."""
    if not notes:
        return
    ids = {n: [note.id, f"task-{n}", f"task-{n}-{note.digest}"] for n, note in notes.items()}
    taken = set(repo.notes.by_ids({name for names in ids.values() for name in names}))
    for task_id, note in notes.items():
        note.id = next(name for name in ids[task_id] if name not in taken)
        taken.add(note.id)
    repo.add(*notes.values())
    repo.notes.set_relatives_aside()


def _name(value: object) -> str | None:
    return str(value) if isinstance(value, str | int) and is_usable(str(value)) else None
