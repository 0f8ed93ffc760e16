"""Which note each of Label Studio's tasks is a copy of."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from cqaal.campaign.books import Book
from cqaal.campaign.doubts import reassess
from cqaal.campaign.records import OPEN_STATES, Note, State, Task, digest_of, is_storable
from cqaal.campaign.workspace import TaskState


def record_tasks(book: Book, states: Sequence[TaskState], now: datetime) -> bool:
    """Store these tasks, and the notes that are new among them. Returns whether there were any."""
    tasks = book.tasks.by_ids([state.id for state in states])
    notes = book.notes.by_keys({task.note_key for task in tasks.values() if task.note_key})
    # Offsets mean nothing in a rewritten text, and the old one may have been rewritten for cause.
    rewritten = [
        tasks.pop(state.id)
        for state in states
        if state.id in tasks and _is_usable(state.text)
        if (note := notes.get(tasks[state.id].note_key or 0)) is None or note.text != state.text
    ]
    forget_tasks(book, rewritten, now)
    newcomers = [state for state in states if state.id not in tasks]
    note_keys = _find_or_add_notes(book, [each for each in newcomers if _is_usable(each.text)])
    added = [Task(id=state.id, note_key=note_keys.get(state.id)) for state in newcomers]
    book.add(*added)
    tasks |= {task.id: task for task in added}
    for state in states:
        task = tasks[state.id]
        task.data, task.submissions, task.skips = state.data, state.submissions, state.skips
        # A task whose text was wiped counts as unplaced, so the queue writer mends it.
        task.assignee, task.rank = (state.assignee, state.rank) if state.text else ("", None)
    return bool(newcomers)


def forget_tasks(book: Book, tasks: Sequence[Task], now: datetime) -> None:
    """Drop these tasks with their labels, and erase each note that has no other copy."""
    gone = {task.id for task in tasks}
    keys = {task.note_key for task in tasks if task.note_key}
    book.remove(tasks)
    for assignment in book.assignments.of_notes(keys):
        if assignment.task_id in gone and assignment.state in OPEN_STATES:
            assignment.close(State.RELEASED, now)
    erased = keys - {task.note_key for task in book.tasks.of_notes(keys)}
    annotations = book.annotations.by_note(keys)
    for key, note in book.notes.by_keys(keys).items():
        for annotation in annotations[key]:
            if annotation.task_id in gone or key in erased:
                annotation.delete()
        reassess(note, annotations[key])
    if erased:
        book.notes.erase(erased)
        book.notes.set_relatives_aside()


def _is_usable(text: str | None) -> bool:
    return text is not None and bool(text.strip()) and is_storable(text)


def _find_or_add_notes(book: Book, states: Sequence[TaskState]) -> dict[int, int]:
    """The key of each task's note: the one it names, a twin with no task yet, or a new one."""
    twins = book.notes.by_digests({digest_of(state.text or "") for state in states})
    copied = {task.note_key for task in book.tasks.of_notes([note.key for note in twins])}
    copied |= {state.note_key for state in states}
    by_key = {note.key: note for note in twins}
    uncopied = defaultdict(list)
    for note in twins:
        if note.key not in copied:
            uncopied[note.text].append(note)
    wanted_ids = {name for state in states for name in _possible_ids(state)}
    taken_ids = set(book.notes.by_ids(wanted_ids))
    found, added = {}, []
    for state in states:
        text = state.text or ""
        if (named := by_key.get(state.note_key or 0)) and named.text == text:
            found[state.id] = named
        elif uncopied.get(text):
            found[state.id] = uncopied[text].pop(0)
        else:
            name = next(name for name in _possible_ids(state) if name not in taken_ids)
            taken_ids.add(name)
            found[state.id] = Note(id=name, text=text, group=_name(state, "group"), imported=False)
            added.append(found[state.id])
    if added:
        book.add(*added)
        book.notes.set_relatives_aside()
    return {task_id: note.key for task_id, note in found.items()}


def _possible_ids(state: TaskState) -> list[str]:
    plain = f"task-{state.id}"
    names = [_name(state, "id"), plain, f"{plain}-{digest_of(state.text or '')}"]
    return [name for name in names if name]


def _name(state: TaskState, key: str) -> str | None:
    value = state.data.get(key)
    return str(value) if isinstance(value, str | int) and _is_usable(str(value)) else None
