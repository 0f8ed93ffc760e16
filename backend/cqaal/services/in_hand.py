"""Which queued notes somebody is working on. Label Studio would still take that work."""

from collections.abc import Collection
from datetime import timedelta

from cqaal.domain.refusals import Obstacle
from cqaal.services.context import ProjectContext

AT_WORK_FOR = timedelta(minutes=15)  # after a submission, the next note is taken to be on screen


def assignments_in_hand(context: ProjectContext, keys: Collection[int]) -> dict[int, Obstacle]:
    """Of these assignments, by key."""
    with context.reading() as repo:
        written = [each for each in repo.assignments.open() if each.task_id is not None]
        asked = {each.task_id or 0: each for each in written if each.key in keys}
        if not asked or repo.project.missing:
            return {}
        tallies, members = repo.annotations.tallies(), repo.members()
    heads = {each.annotator: each for each in reversed(written)}
    present = (head for name, head in heads.items() if name in members and not members[name].away)
    first = {head.task_id or 0: head for head in present if head.key in keys}
    at_work = {
        task_id
        for task_id, head in first.items()
        if (tally := tallies.get(head.annotator)) and tally.last_active
        if context.now() - tally.last_active < AT_WORK_FOR
    }
    ls_project = context.ls_project()
    found = dict.fromkeys(at_work | ls_project.opened(first), Obstacle.IN_HAND)
    found |= dict.fromkeys(ls_project.drafted(asked), Obstacle.DRAFTED)
    return {asked[task_id].key: obstacle for task_id, obstacle in found.items()}


def notes_in_hand(context: ProjectContext, keys: Collection[int]) -> set[int]:
    """The keys of those of these notes, and of their passages, that are in somebody's hands."""
    wanted = set(keys)
    with context.reading() as repo:
        queued = repo.assignments.open()
        notes = repo.notes.by_keys({each.note_key for each in queued}).values()
    ours = {note.key for note in notes if (note.parent_key or note.key) in wanted}
    note_of = {each.key: each.note_key for each in queued if each.note_key in ours}
    return {note_of[key] for key in assignments_in_hand(context, note_of)}
